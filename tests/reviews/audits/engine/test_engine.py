import pytest

from reviews.audits.engine.auditor import audit
from reviews.audits.engine.github import CheckRun, CiEvidence
from reviews.audits.engine.offers import offer_measurements
from reviews.audits.engine.outcome import Outcome
from reviews.audits.engine.plan import Step
from reviews.audits.engine.planner import plan_journey
from reviews.audits.engine.runner import Watcher
from reviews.evidence.tree import FolderTree
from scoring.dx.editing import EditorInput
from scoring.dx.stability import stability
from scoring.dx.standard import standard
from scoring.formats import jsontext
from scoring.scorecard.results import Results
from tests.support import needs
from tests.support.cases import write_files
from tests.support.loopback import Handler, listen
from tests.support.projects import (
    NO_SANDBOX,
    make_project,
    node_project,
    python_project,
    sandbox_settings,
)

pytestmark = pytest.mark.slow

REQUIRED = ("install", "quickstart", "build")


@pytest.fixture
def run(tmp_path):
    def audited(files, settings=None, **options):
        needs.program("npm" if "package.json" in files else "make")
        folder = write_files(tmp_path, files)
        return audit(folder, settings=settings or sandbox_settings(), **options)

    return audited


def gates(outcome):
    return [outcome.result.gates[key] for key in REQUIRED]


def reasons(outcome):
    return [step.reason for step in outcome.steps]


def test_a_python_tool_passes(run):
    outcome = run(python_project(), repeats=2)
    assert (outcome.result.verdict, gates(outcome)) == ("PASS", ["passed"] * 3)
    assert outcome.steps[1].output == "Hello, Ada\n"
    assert outcome.result.areas["cli"].evidence == "observed"
    assert outcome.pinnable
    assert Outcome.read(jsontext.loads(jsontext.dumps(outcome.data())), name="outcome") == outcome

    offered = Results.read({"slug": "greeter"} | offer_measurements(outcome), name="offers")
    assert offered.install.fails_as_written is False
    assert offered.install.minutes is not None
    assert [repeat.passed for repeat in offered.runs] == [True, True]
    assert offered.docs.wrong_instructions == ()
    assert offered.safety is None


def test_three_runs_of_a_pinned_node_journey_agree(run):
    first = run(node_project())
    assert (first.result.verdict, first.pinnable) == ("PASS", True)
    later = [run(node_project(), plan=first.plan) for _ in range(2)]
    series = stability([outcome.reading for outcome in (first, *later)])
    assert (series.status, series.runs) == ("stable", 3)


def test_a_documented_build_that_exits_1_fails(run):
    outcome = run(node_project({"build": "exit 1"}, building="npm run build"))
    assert (outcome.result.verdict, gates(outcome)) == ("FAIL", ["passed", "passed", "fired"])
    assert outcome.result.score is not None
    assert outcome.steps[-1].reason == "earlier_failure"
    assert not outcome.pinnable
    wrong = ["`npm run build` exited with code 1."]
    assert offer_measurements(outcome)["docs"] == {"wrong_instructions": wrong}


def test_a_documented_install_that_fails_is_offered_without_a_time(run):
    outcome = run(node_project({"postinstall": "exit 1"}))
    assert gates(outcome) == ["fired", "unverified", "unverified"]
    assert offer_measurements(outcome)["install"] == {"fails_as_written": True}


def test_a_missing_tool_leaves_that_step_and_the_rest_unverified(run):
    outcome = run(make_project("no-such-compiler site"))
    assert reasons(outcome) == ["missing_tool", "missing_tool"]
    result = outcome.result
    assert (result.verdict, result.score, result.band) == ("UNVERIFIED", None, None)
    assert offer_measurements(outcome) == {}


def test_repeats_of_our_own_guess_are_not_offered(run, tmp_path):
    plan = plan_journey(FolderTree(write_files(tmp_path, make_project("true"))))
    guess = Step(phase="first_value", command="true")
    outcome = run({}, plan=plan.model_copy(update={"steps": (guess,)}), repeats=2)
    assert len(outcome.repeats) == 2 and "runs" not in offer_measurements(outcome)


def test_an_exhausted_budget_is_unverified_with_one_p2(run):
    outcome = run(make_project("sleep 60"), sandbox_settings(budget_seconds=0.5))
    assert (outcome.result.verdict, reasons(outcome)) == ("UNVERIFIED", ["budget", "budget"])
    assert [(f.severity, f.our_limit) for f in outcome.result.findings] == [("P2", True)]


def test_overrunning_a_gates_limit_fires_it(run, monkeypatch):
    rules = standard().gates
    monkeypatch.setitem(rules, "build", rules["build"].model_copy(update={"limit_seconds": 1}))
    outcome = run(make_project("true", test="sleep 60"))
    assert gates(outcome) == ["passed", "passed", "fired"]
    assert not outcome.record.budget_exhausted


def test_a_command_that_installs_and_serves_for_ever_passes(run):
    outcome = run(make_project(".venv/bin/python -m http.server --bind 127.0.0.1 8000"))
    assert (outcome.result.verdict, gates(outcome)) == ("PASS", ["passed"] * 3)
    assert outcome.steps[0].answered


def test_a_node_dev_server_passes(run):
    server = "node -e \"require('http').createServer((_, reply) => reply.end()).listen(3000)\""
    outcome = run(node_project({"dev": server}, install="npm install", usage="npm run dev"))
    assert (outcome.result.verdict, outcome.steps[1].answered) == ("PASS", True)


def test_a_blocked_host_is_ours_and_is_offered_as_a_safety_finding(run):
    with listen(Handler) as service:
        host = f"127.0.0.1:{service.server_port}"
        call = f"import urllib.request as web; web.urlopen('http://{host}')"
        outcome = run(make_project(f'no_proxy= NO_PROXY= python3 -c "{call}"'))
    assert reasons(outcome)[0] == "blocked_host"
    [finding] = offer_measurements(outcome)["safety"]["findings"]
    assert finding["kind"] == "undisclosed_network"
    assert host in finding["note"]


@pytest.mark.parametrize("command", ["true", "false"])
def test_a_guess_neither_passes_nor_fires_a_gate(run, tmp_path, command):
    files = make_project("true")
    plan = plan_journey(FolderTree(write_files(tmp_path, files)))
    changed = plan.model_copy(
        update={"steps": (plan.steps[0], plan.steps[1].edited(command=command))}
    )
    assert gates(run(files, plan=changed)) == ["passed", "passed", "unverified"]


def test_a_program_that_we_found_no_way_to_install_is_not_held_against_it(run):
    setup = "setup(name=computed(), entry_points={'console_scripts': ['greet=greeter:main']})"
    files = {"README.md": "```\ngreet Ada\n```\n", "setup.py": setup}
    assert reasons(run(files)) == ["missing_tool"]


def test_steps_share_a_terminal(run):
    readme = "# Site\n\n```sh\nexport WHO=Ada\nsh greet.sh\n```\n"
    outcome = run({"README.md": readme, "greet.sh": "echo Hello, $WHO"})
    assert outcome.steps[-1].output == "Hello, Ada\n"


def test_a_watcher_sees_each_step_and_can_cancel(run):
    events = []

    def on_output(index, text):
        if index == 1:
            raise InterruptedError

    watcher = Watcher(
        on_start=lambda index, step: events.append(step.command),
        on_output=on_output,
        on_end=lambda index, result: events.append(result.status),
    )
    with pytest.raises(InterruptedError):
        run(make_project("true", test="@sleep 60"), watcher=watcher)
    assert events == ["make run", "passed", "make test"]


def test_without_a_sandbox_nothing_is_run(run, tmp_path):
    outcome = run(make_project(f"touch {tmp_path}/ran"), NO_SANDBOX)
    result = outcome.result
    assert (result.verdict, result.score, result.band) == ("UNVERIFIED", None, None)
    assert {area.evidence for area in result.areas.values()} == {"estimated"}
    assert "install bubblewrap" in outcome.no_sandbox
    assert not (tmp_path / "ran").exists()
    assert Outcome.read(jsontext.loads(jsontext.dumps(outcome.data())), name="outcome") == outcome


@pytest.mark.parametrize(
    ("test", "commit", "state"),
    [
        ("no-such-tool", "abc", "passed"),
        ("no-such-tool", "other", "unverified"),
        ("false", "abc", "fired"),
    ],
)
def test_passing_ci_covers_only_a_build_that_we_could_not_see(run, test, commit, state):
    tests = CheckRun(name="tests", status="completed", conclusion="success")
    ci = CiEvidence(commit=commit, status="passed", runs=(tests,))
    outcome = run(make_project("true", test=test), commit="abc", ci=ci)
    assert outcome.result.gates["build"] == state
    assert (outcome.result.areas["testing"].evidence == "ci_observed") == (state == "passed")


def test_an_editors_input_is_judged_again(run):
    outcome = run(make_project("true"))
    edits = EditorInput(gates={"unsafe_examples": {"outcome": "fail", "output": "rm -rf ~"}})
    assert (outcome.result.verdict, outcome.amended(edits).result.verdict) == ("PASS", "FAIL")


@pytest.mark.parametrize(
    "files", [python_project(), node_project(), node_project() | python_project()]
)
def test_deleting_a_file_never_removes_an_area(tmp_path, files):
    def applying(kept, name):
        (tmp_path / name).mkdir()
        areas = audit(write_files(tmp_path / name, kept), settings=NO_SANDBOX).record.areas
        return {key for key, area in areas.items() if area.applicable}

    whole = applying(files, "whole")
    for gone in files:
        kept = {path: text for path, text in files.items() if path != gone}
        assert applying(kept, f"without-{gone}") >= whole
