from itertools import cycle

import pytest

from reviews.audits.engine.auditor import audit
from reviews.audits.engine.github import CheckRun, CiEvidence
from reviews.audits.engine.offers import offer_measurements, repeated_command
from reviews.audits.engine.outcome import Outcome
from reviews.audits.engine.planner import plan_journey
from reviews.audits.engine.runner import Runner
from reviews.evidence.tree import FolderTree
from reviews.execution.planning.plan import Step
from reviews.execution.progress import Listener
from scoring.dx.editing import EditorInput
from scoring.dx.stability import RunResult, stability
from scoring.dx.standard import standard
from scoring.formats import jsontext
from scoring.scorecard.results import Results
from tests.support import needs
from tests.support.cases import write_files
from tests.support.loopback import Handler, listen
from tests.support.projects import (
    NO_SANDBOX,
    PYPROJECT,
    make_project,
    node_project,
    python_project,
    readme,
    sandbox_settings,
)

pytestmark = pytest.mark.slow

REQUIRED = ("install", "quickstart", "build")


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
    series = stability(
        [RunResult("", run.engine, run.plan.hash, run.result) for run in (first, *later)]
    )
    assert (series.status, series.runs) == ("stable", 3)


def test_a_documented_build_that_exits_1_fails(run):
    outcome = run(node_project({"build": "exit 1"}, building="npm run build"))
    assert (outcome.result.verdict, gates(outcome)) == ("FAIL", ["passed", "passed", "fired"])
    assert outcome.result.score is not None
    assert reasons(outcome)[3] == "earlier_failure"
    assert not outcome.pinnable
    wrong = ["`npm run build` exited with code 1."]
    assert offer_measurements(outcome)["docs"] == {"wrong_instructions": wrong}


def test_a_documented_install_that_fails_is_offered_without_a_time(run):
    outcome = run(node_project({"postinstall": "exit 1"}))
    assert gates(outcome) == ["fired", "unverified", "passed"]
    assert offer_measurements(outcome)["install"] == {"fails_as_written": True}


def test_a_missing_tool_leaves_only_its_own_journey_unverified(run):
    outcome = run(make_project("no-such-compiler site"))
    assert (reasons(outcome), gates(outcome)[2]) == (["missing_tool", None], "passed")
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


def test_a_listener_sees_each_step_and_can_cancel(run):
    events = []

    def on_output(text):
        if events[-1] == "Step 2 of 2":
            raise InterruptedError

    listener = Listener(events.append, on_output, lambda result: events.append(result.status))
    with pytest.raises(InterruptedError):
        run(make_project("true", test="@sleep 60"), listener=listener)
    assert events == ["Step 1 of 2", "passed", "Step 2 of 2"]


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


def test_examples_are_tried_in_order_until_one_can_be_judged(run):
    first = ("js", "const greet = require('greeter')\nconsole.log(greet(whoever()))")
    second = ("js", "console.log(require('greeter')('Ada'))")
    outcome = run(node_project(usage=first, more=second, again=second), repeats=1)
    tried = [(s.status, s.reason) for s in outcome.steps if s.phase == "first_value"]
    assert tried == [("unverified", "fragment"), ("passed", None), ("skipped", None)]
    assert (outcome.result.verdict, outcome.pinnable) == ("PASS", True)
    assert repeated_command(outcome) == second[1]


def test_a_first_example_that_is_broken_is_not_hidden_by_a_second(run):
    broken = ("js", "require('greeter').hello()")
    outcome = run(node_project(usage=broken, more=("js", "require('greeter')('Ada').length")))
    assert gates(outcome) == ["passed", "fired", "passed"]


def test_an_unrunnable_example_leaves_the_build_and_the_install_observed(run):
    part = "import greet from 'greeter'\nshow(greet('Ada'))"
    outcome = run(node_project(usage=("js", part)), repeats=1)
    assert (gates(outcome), reasons(outcome)[1]) == (["passed", "unverified", "passed"], "fragment")
    assert list(offer_measurements(outcome)) == ["install"]


def test_a_saved_example_is_run_as_shown_and_its_prompt_answered(run):
    program = "import greeter\nprint(greeter.greeting(input('Your name: ')))"
    shown = "$ python hello.py -x\nerror: no such option\n$ python hello.py\nYour name: Ada\nHello"
    told = readme(
        install="pip install greeter",
        usage=("python", program),
        then=("console", shown),
        tests="python -m unittest",
    )
    files = python_project() | {"README.md": told}
    outcome = run(files)
    assert (outcome.result.verdict, outcome.steps[2].output) == ("PASS", "Your name: Hello, Ada\n")


def test_a_sample_stands_in_for_a_path(run):
    outcome = run({"README.md": "```\nsh show.sh path/to/data.csv\n```", "show.sh": 'cat "$1"'})
    assert (gates(outcome)[1], outcome.steps[0].output) == ("passed", "name,size\nsample,1\n")


def test_the_installed_package_says_which_programs_it_brought(run):
    files = python_project(usage=("python", "import greeter\nprint(greeter.greeting('Ada'))"))
    outcome = run(files | {"pyproject.toml": PYPROJECT.partition("scripts")[0]})
    assert outcome.result.areas["cli"].evidence == "observed"
    assert [c.status for c in outcome.checks if c.title == "--help works"] == ["passed"]


def test_a_users_install_shows_none_of_the_machines_packages(run):
    files = python_project(install="pip install --user greeter", usage="python paths.py")
    outcome = run(files | {"paths.py": "import sys; print(*sys.path, sep='\\n')"})
    packages = [path for path in outcome.steps[1].output.split() if path.endswith("-packages")]
    assert len(packages) == 2 and all(path.startswith("/tmp/newcomer/") for path in packages)


def test_the_tests_fall_back_on_another_of_the_repositorys_ways(run):
    files = make_project("true") | {"CONTRIBUTING.md": "```\nmake check\n```"}
    files["README.md"] = readme(start="make run")
    files["Makefile"] += "\ncheck:\n\tno-such-linter\n"
    outcome = run(files)
    assert (reasons(outcome), gates(outcome)[2]) == ([None, "missing_tool", None], "passed")


def test_a_cargo_project_is_installed_run_and_tested(run):
    needs.program("cargo")
    files = {
        "README.md": readme(install="cargo install greet", usage="greet", tests="cargo test"),
        "Cargo.toml": '[package]\nname = "greet"\nversion = "1.0.0"\n',
        "src/main.rs": 'fn main() { println!("Hello"); }\n#[test] fn adds() { assert!(1 < 2) }',
    }
    outcome = run(files)
    assert (gates(outcome), outcome.steps[1].output) == (["passed"] * 3, "Hello\n")


@pytest.mark.parametrize(
    "attributes", [{".gitattributes": "/tests export-ignore\n"}, {}], ids=["said", "unsaid"]
)
def test_tests_that_an_export_dropped_do_not_fail(run, attributes):
    files = make_project("true", test="sh tests/run.sh") | attributes
    del files["test_site.py"]
    assert reasons(run(files)) == [None, "missing_files"]


@pytest.mark.parametrize(("times", "valued"), [([0.05], True), ([0.05, 0.2], False)])
def test_repeats_on_a_busy_machine_are_offered_without_seconds(run, monkeypatch, times, valued):
    taken = cycle(times)
    monkeypatch.setattr(Runner, "_fixed_job", lambda runner: next(taken))
    outcome = run(make_project("true"), repeats=2)
    assert ["value" in each for each in offer_measurements(outcome)["runs"]] == [valued] * 2
    assert bool(outcome.busy) != valued


def test_tests_and_downloads_that_fail_only_once_pass(run):
    download = "@test -e got || { touch got; echo ECONNRESET; false; }"
    outcome = run(make_project(download, test="test -e tried || ! touch tried"))
    assert gates(outcome) == ["passed"] * 3
    assert all("failed once" in step.output for step in outcome.steps)


@pytest.mark.parametrize(("probe", "reason"), [("true", None), ("false", "busy")])
def test_a_long_suite_that_fails_on_an_overloaded_machine_is_ours(run, monkeypatch, probe, reason):
    monkeypatch.setattr("reviews.audits.engine.runner.LONG_SUITE_SECONDS", 0)
    monkeypatch.setattr("reviews.audits.engine.scripts.HAS_A_PROCESSOR", probe)
    assert reasons(run(make_project("true", test="false")))[1] == reason
