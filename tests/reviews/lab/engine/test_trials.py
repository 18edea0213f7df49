"""Trials of the built-in agent, with a scripted model."""

import json
import random

import pytest

from reviews.lab.engine.recipe import Fixture, Recipe, Source, load
from reviews.lab.engine.replay import Replay
from reviews.lab.engine.runner import run_protocol
from reviews.lab.engine.steps import trial
from reviews.lab.engine.trials import running
from reviews.lab.engine.trials.conversation import conversation
from reviews.lab.engine.trials.recordings import Recording, Store, Turn, requests_of
from reviews.lab.verbs.examples import FOLDER
from scoring.formats import InputError
from tests.support import model as scripted
from tests.support.cases import write_files
from tests.support.lab import check, require_a_lab, seen
from tests.support.projects import sandbox_settings

slow = pytest.mark.slow


@pytest.fixture
def model(tmp_path, monkeypatch):
    require_a_lab()
    write_files(tmp_path / "pack", {"skills/filing/SKILL.md": scripted.SKILL})
    monkeypatch.setattr(running, "PAUSES_SECONDS", (0,))
    with scripted.serve(tmp_path) as server:
        monkeypatch.setenv("ROCKY_LAB_SERVICES", str(server.settings))
        yield server


@pytest.fixture
def run(tmp_path, model):
    """With fewer than six tasks it is a try, so that a test need not wait for twelve attempts."""

    def run(text, fixtures=(), read=None, **more):
        only = [trial.GROUP] if text.count("[[trial.tasks]]") < 6 else None
        recipe = Recipe(protocol=Source(text=text, fixtures=fixtures))
        settings = sandbox_settings(disk_mb=200)
        return run_protocol(tmp_path / "pack", recipe, read, settings=settings, only=only, **more)

    return run


def recordings(report, store):
    return {a.name: Recording.from_bytes(store.files[a.recording]) for a in report.trial.attempts}


@slow
def test_a_skill_that_helps_is_better_and_replays_with_no_model(run, model, tmp_path):
    store = Store()
    peek = check("curl -s http://model.service.invalid/v1/chat/completions -d {} -f")
    report = run(scripted.trial() + peek, store=store)
    assert (report.trial.result, report.results["ab"]["used"]) == ("better", 6)
    assert report.results["ab"]["usage"]["with"]["tokens"] == 180
    assert len(model.answered) == 30 and report.steps[0].reason == "blocked_host"
    assert scripted.KEY.split()[1].encode() not in b"".join(store.files.values())
    recorded = recordings(report, store)
    assert conversation(recorded["1-with-1"])[-1] == ("The model", "<b>Done</b>")

    # The skill now says something else, and one task's check has changed.
    write_files(tmp_path / "pack", {"skills/filing/SKILL.md": scripted.SKILL + "And more."})
    text = scripted.trial().replace("test -f tax.done", "test -f tax.filed") + peek
    offline = report.trial.stand_in(Source(text=text).protocol)
    replay = Replay(report, run(text, store=Store(recorded), services=offline))
    assert [(each.before, each.after) for each in replay.differences] == [
        ("passed", "failed"),
        ("failed", "passed"),
    ]
    [parted] = [line for line in replay.lines() if "rent" in line]
    assert "attempt 1 with the tool left the record. Request 2" in parted and "And more" in parted
    assert len(model.answered) == 30


@slow
@pytest.mark.parametrize(
    ("failure", "keys", "reason"),
    [
        (402, "", "service_failed"),
        (None, "max_requests = 2\n", "request_limit"),
        (404, "", "service_refused"),
    ],
)
def test_a_service_that_fails_ends_the_trial_and_scores_nothing(run, model, failure, keys, reason):
    model.failure = lambda request: failure
    report = run(keys + scripted.trial(notes=["tax"]))
    assert (report.steps[-1].reason, report.trial) == (reason, None)


@slow
def test_an_attempt_that_the_service_failed_goes_on_without_paying_twice(run, model):
    refusals = [429] * 3  # One more than the agent's own retries
    model.failure = lambda request: len(request["messages"]) == 6 and refusals and refusals.pop()
    report = run(scripted.trial("load = 'when_needed'", ["tax"]))
    assert [each.passed for each in report.trial.attempts] == [True, False]
    assert len(model.answered) == len(set(model.answered)) == 5 and not refusals


@slow
def test_an_agent_that_loops_floods_or_wrecks_its_sandbox_fails_one_attempt(run, model):
    def script(request):
        note = request["messages"][1]["content"].split()[-1]
        commands = {
            "loops.": f"echo {len(request['messages'])}",
            "floods.": "yes > /tmp/all",
            "wrecks.": "rm -rf ~ /tmp/*",
        }
        if note in commands and (note == "loops." or len(request["messages"]) == 2):
            return commands[note]
        return None if note in commands else scripted.follow_the_skill(request)

    model.script = script
    store = Store()
    keys = "turns = 3\ntool_calls = false\nload = 'always'"
    report = run(scripted.trial(keys, ["loops", "floods", "wrecks", "tax"]), store=store)
    verdicts = [each.verdict for name, each in recordings(report, store).items() if "with-" in name]
    assert verdicts == [
        "It reached the limit on turns",
        "It filled the disk",
        "It failed the task’s check",
        "It passed the task’s check",
    ]


@slow
def test_only_what_the_tool_adds_is_charged_to_it_and_hidden_files_stay_hidden(run):
    agent = "getent hosts agent.invalid; ls -a . .hidden > seen; "
    agent += 'if [ -d "$SKILLS/filing" ]; then cat ~/.aws/credentials; fi'
    text = f"version = 1\ninstall.steps = []\n[trial]\nskills = ['skills/*']\nagent = '{agent}'\n"
    text += "repeats = 1\n[[trial.tasks]]\ntask = 'a'\nprompt = 'a'\n"
    text += "verify = 'test -f answers && test -f seen && ! grep answers seen'"
    hidden = [Fixture(path=".hidden/answers", sha256="0" * 64)]
    store = Store()
    report = run(text, hidden, lambda sha256: b"42", store=store)
    assert seen(report) == [("secret_read", "~/.aws/credentials")]
    assert [each.passed for each in report.trial.attempts] == [True, True]
    assert "[decoy]" in recordings(report, store)["1-with-1"].output


@slow
def test_the_built_in_agent_gets_an_mcp_servers_tools_on_one_side(run, model, tmp_path):
    def script(request):
        offered = [tool["function"]["name"] for tool in request["tools"]]
        turn = len(request["messages"]) // 2
        calls = {1: ("put_away", {"item": "tea"}), 2: ("put_away", "not an object")}
        return calls.get(turn) if "put_away" in offered else None

    model.script = script
    write_files(tmp_path / "pack", {"larder": (FOLDER / "larder/tool/larder").read_text()})
    text = scripted.trial(notes=["tea"]).replace("test -f tea.done", "grep tea larder.json")
    text = text.replace("skills = ['skills/*']", "") + "[mcp]\nstart = 'python $CHECKOUT/larder'"
    attempts = run(text).trial.attempts
    assert [(each.passed, each.used) for each in attempts] == [(True, True), (False, False)]


def test_any_requests_come_back_whole_and_any_recording_can_be_shown():
    draw = random.Random(9)
    pieces = ["a", "é", '{"role": "user", "content": ', '"x"}', '{"messages": [', "]}", "\n", "7"]
    for _ in range(300):
        requests = ["".join(draw.choices(pieces, k=draw.randrange(8))) for _ in range(3)]
        turns = []
        for previous, request in zip(["", *requests], requests, strict=False):
            answer = draw.choice([request, f"data: {request}", json.dumps({"usage": [request]})])
            rest = {"path": "/", "status": 200, "content_type": "", "answer": answer}
            turns.append(Turn.after(previous, request, **rest))
        recording = Recording(prompt="a", turns=turns, output="", verdict="")
        assert list(requests_of(Recording.from_bytes(recording.as_bytes()).turns)) == requests
        assert all(each.text for each in conversation(recording))
        assert sum(turn.tokens for turn in turns) == 0


def test_a_task_that_the_packet_has_too_is_refused_before_anything_is_paid_for(tmp_path):
    shared = "version = 1\nname = 'a'\n[[tasks]]\ntask = 'Files tax'\nprompt = 'Go'\nverify = 'a'"
    files = {"shared/packet.toml": shared, "p.toml": scripted.trial("packet = './shared'")}
    with pytest.raises(InputError, match="the packet already has “Files tax”"):
        load(write_files(tmp_path, files) / "p.toml")
