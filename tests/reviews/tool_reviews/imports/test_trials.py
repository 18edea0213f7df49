"""Trials that other harnesses ran."""

import io
import json
import random
import struct
import zipfile
import zlib
from decimal import Decimal

import pytest
import zstandard
from django.core.files.base import ContentFile
from django.urls import reverse

from reviews.tool_reviews.imports import archive
from reviews.tool_reviews.imports.registry import read_dropped
from reviews.tool_reviews.imports.trials.sides import Pair
from reviews.tool_reviews.verbs import uploads
from reviews.tool_reviews.verbs.proposals import Importing
from scoring.formats import InputError, jsontext
from tests.reviews.tool_reviews.imports.reading import read
from tests.reviews.tool_reviews.imports.test_recognise import with_one_odd_value
from tests.support.subject import import_file, on
from tests.support.team import send, with_token
from tests.support.text import words


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as opened:
        for path, value in files.items():
            opened.writestr(path, value if isinstance(value, bytes) else json.dumps(value))
    return out.getvalue()


def zipped_by_zstandard(files):
    """Python cannot write these, so the headers are packed here. Each file has two frames."""
    body = directory = b""
    for path, value in files.items():
        plain = json.dumps(value).encode()
        packed = zstandard.compress(plain[:9]) + zstandard.compress(plain[9:])
        sizes = (zlib.crc32(plain), len(packed), len(plain), len(path), 0)
        shared = struct.pack("<5H3I2H", 63, 0, 93, 0, 33, *sizes)
        directory += b"PK\1\2?\0" + shared + struct.pack("<3H2I", 0, 0, 0, 0, len(body))
        directory += path.encode()
        body += b"PK\3\4" + shared + path.encode() + packed
    end = struct.pack("<4H2IH", 0, 0, len(files), len(files), len(directory), len(body), 0)
    return body + directory + b"PK\5\6" + end


def read_bytes(data):
    return read_dropped(data, name="upload")


def scores(side):
    return [attempt.score for attempt in side.attempts]


def sample(number, value="C", scorer="match", **more):
    return {
        "id": number,
        "epoch": 1,
        "input": f"Job {number}",
        "scores": {scorer: value if isinstance(value, dict) else {"value": value}},
        "model_usage": {"made-up/tiny": {"total_tokens": 100}},
        "total_time": 1.5,
    } | more


def inspect_files(*samples, model="made-up/tiny", **more):
    spec = {"task": "jobs", "model": model, "dataset": {"sample_ids": list(range(8))}}
    header = {"status": "success", "eval": spec, "plan": {"steps": [{"solver": "react"}]}}
    return {"header.json": header | more, "summaries.json": list(samples)}


def inspect_log(value, tasks=8, scorer="match", **more):
    return zipped(inspect_files(*(sample(n, value, scorer) for n in range(tasks)), **more))


@pytest.mark.parametrize("pack", [zipped, zipped_by_zstandard])
def test_inspect(pack):
    files = inspect_files(
        sample(0, "I"),
        sample(0, "C"),
        sample(1, "P"),
        sample(2, "I", limit="time"),
        sample(3, "I", error="RateLimitError"),
        sample(4, float("nan")),
        sample(5, {"value": "I", "reason": "grader_failed"}),
        sample(6, True),
        status="cancelled",
    )
    reading = read_bytes(pack(files))
    [side] = reading.sides
    assert scores(side) == [1, Decimal("0.5"), 0, None, None, None, 1]
    assert (side.agent, side.model, side.model_judged) == ("react", "made-up/tiny", False)
    stopped, short = reading.warnings
    assert "stopped" in stopped and "declares 8 attempts and holds 7" in short
    assert "3 of 7 attempts" in next(Pair(side, side).cautions())


def test_each_of_inspects_scorers_is_a_side():
    several = {"model_graded_qa": {"value": "C"}, "mine": {"value": {"a": "0.25", "b": [1]}}}
    graded, a, b = read_bytes(zipped(inspect_files(sample(0, scores=several)))).sides
    assert (graded.model_judged, a.model_judged) == (True, None)
    assert graded.attempts[0].tokens is None
    assert (a.scorer, scores(a)) == ("mine, a", [Decimal("0.25")])
    with pytest.raises(InputError, match="no number"):
        Pair(b, b).check()
    with pytest.raises(InputError, match="different kinds of score"):
        Pair(a, graded).check()


def row(number, passed=True, column=0, types=("equals",), **more):
    parts = [{"pass": passed and t != "skill-used", "assertion": {"type": t}} for t in types]
    success = all(part["pass"] for part in parts)
    return {
        "promptIdx": column,
        "provider": {"id": "made-up:tiny", "label": f"Side {column}"},
        "testCase": {"vars": {"job": number}, "assert": [{"type": t} for t in types]},
        "success": success,
        "error": None if success else "Expected output to equal 56",
        "failureReason": 0 if success else 1,
        "gradingResult": {"pass": success, "componentResults": parts},
        "response": {"tokenUsage": {"total": 40}},
        "latencyMs": 500,
    } | more


def promptfoo(*rows):
    return {"results": {"version": 3, "results": list(rows), "stats": {"successes": 20}}}


def test_promptfoo():
    judge_down = {
        "pass": False,
        "componentResults": [{"pass": False, "metadata": {"graderError": True}}],
    }
    reading = read(
        promptfoo(
            row(1),
            row(1, False),
            row(2, False, failureReason=2),
            row(2, False, failureReason=None, gradingResult=None),
            row(3, False, gradingResult=judge_down),
            row(4, types=()),
            row(5, types=("equals", "skill-used")),
            row(6, types=("skill-used",)),
            row(1, column=1, response={"cached": True}),
            row(7, column=1, types=("not-llm-rubric",)),
        )
    )
    first, second = reading.sides
    assert scores(first) == [1, 0, None, None, None, None, 1, None]
    assert {task: len(attempts) for task, attempts in first.judged.items()} == {"1": 2, "5": 1}
    assert (first.model, first.model_judged, second.model_judged) == ("made-up:tiny", False, True)
    assert (first.attempts[0].seconds, second.attempts[0].seconds) == (Decimal("0.5"), None)
    assert "declares 20 attempts and holds 10" in " ".join(reading.warnings)


def test_promptfoos_tests_stay_apart_under_one_description_and_no_address_is_kept():
    provider = {"id": "https://me:secret@agent.invalid/"}
    tests = [
        {"description": "Sums", "vars": {"n": n}, "assert": [{"type": "python"}]} for n in (1, 2)
    ]
    [side] = read(promptfoo(*(row(0, testCase=test, provider=provider) for test in tests))).sides
    assert len(side.judged) == 2
    assert (side.agent, side.model, side.model_judged) == ("promptfoo", "", None)


def run(score, explanation="", call_is_scored=False, **more):
    graders = [
        {"name": "says", "passed": score == 1, "explanation": explanation},
        {"name": "fired", "passed": True, "scored": call_is_scored},
    ]
    return {"score": score, "error": None, "graders": graders, "durationSeconds": 4} | more


def plugin_eval(arms, cases=1, grader="regex", plugins=({},)):
    graders = [
        {"name": "says", "type": grader},
        {"name": "fired", "type": "tool_used", "config": {"tool": "Skill"}},
    ]
    case = {"runsPerCase": 3, "graders": graders, "arms": arms}
    return {
        "schemaVersion": 1,
        "suite": {"plugins": list(plugins), "modelOverride": "tiny"},
        "cases": [case | {"name": f"job-{number}"} for number in range(cases)],
    }


def test_plugin_eval():
    runs = [
        run(1),
        run(0.5, error="timed out after 300s"),
        run(0, error="scaffold failed (exit 1)", graders=[]),
        run(0, error="exit 1: API Error: Connection dropped"),
        run(0, "grader threw: judge call failed"),
        run(0, skippedPaidGraders=True),
        run(1, call_is_scored=True),
    ]
    ours, theirs = read(plugin_eval({"with": runs, "without": [run(0)]}, grader="llm")).sides
    assert scores(ours) == [1, Decimal("0.5"), None, None, None, None, None]
    assert (ours.role, theirs.role, ours.model_judged) == ("with", "without", True)
    with pytest.raises(InputError, match="did not have the tool"):
        Pair(theirs, ours).check()

    [unloaded] = read(plugin_eval({"with": runs}, plugins=[{"problem": "will_not_load"}])).sides
    [bare] = read(plugin_eval({"with": runs}, plugins=[])).sides
    assert bare.role == "without"
    with pytest.raises(InputError, match="did not load"):
        Pair(unloaded, bare).check()


JOB = {
    "n_total_trials": 7,
    "stats": {
        "evals": {
            "coder__tiny__adhoc": {
                "reward_stats": {"reward": {"1.0": ["a__1"], "0": ["a__2", "b__c__1", "d__1"]}},
                "exception_stats": {
                    "AgentTimeoutError": ["b__c__1"],
                    "ApiRateLimitError": ["d__1"],
                    "EnvironmentStartTimeoutError": ["e" * 32 + "__1"],
                },
            }
        }
    },
}


def attempt(task, reward=1, error=None, skills=(), **more):
    return {
        "trial_name": f"{task}__1",
        "task_name": task,
        "config": {"agent": {"model_name": "tiny", "skills": list(skills)}},
        "agent_info": {"name": "coder"},
        "agent_result": {"n_input_tokens": 90, "n_cache_tokens": 50, "n_output_tokens": 10},
        "verifier_result": {"rewards": {"reward": reward}},
        "exception_info": error and {"exception_type": error},
        "agent_execution": {
            "started_at": "2026-01-01T00:00:00",
            "finished_at": "2026-01-01T00:01:00",
        },
    } | more


def test_a_harbor_jobs_own_file():
    reading = read(JOB)
    [side] = reading.sides
    assert [each.task for each in side.attempts] == ["a", "a", "b__c", "d", "e" * 32]
    assert scores(side) == [1, 0, 0, None, None]
    assert (side.agent, side.model, side.model_judged) == ("coder", "tiny", None)
    assert "declares 7 attempts and holds 5" in reading.warnings[0]
    assert "A ZIP archive" in reading.warnings[1]


def test_an_archive_of_a_harbor_job_tells_two_settings_of_one_agent_apart():
    files = {
        "job/result.json": JOB,
        "job/a__1/result.json": attempt("a", skills=["helper"]),
        "job/a__1/artifacts/result.json": b"what the agent left",
        "job/a__2/result.json": attempt("a", 0, "AgentTimeoutError"),
        "job/a__3/result.json": attempt("a", 0, "ApiRateLimitError"),
        "job/a__4/result.json": attempt("a", 0, reward_valid=False),
        "job/a__5/result.json": attempt("a", 0, agent_result=None),
    }
    reading = read_bytes(zipped(files))
    ours, theirs = reading.sides
    assert (ours.name, scores(ours)) == ("job, coder with skills, tiny", [1])
    assert scores(theirs) == [0, None, None, None]
    assert (ours.attempts[0].tokens, ours.attempts[0].seconds) == (100, 60)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (zipped({"xl/workbook.xml": b""}), "save a sheet as CSV"),
        (zipped({"_journal/start.json": {}}), "this log is unfinished"),
        (zipped({"result.json": JOB}), "lacks the folders"),
        (zipped(inspect_files()), "no scored attempts"),
        (zipped(inspect_files(sample("a\0"))), "NUL"),
        (zipped(inspect_files(sample(1)), zipfile.ZIP_BZIP2), "neither Deflate nor Zstandard"),
        (inspect_log("C")[:-30], "damaged or cut short"),
        (json.dumps(attempt("a")).encode(), "one of Harbor’s attempts"),
        (json.dumps(plugin_eval({}) | {"schemaVersion": 2}).encode(), "schemaVersion: should be 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        read_bytes(data)


@pytest.mark.parametrize("pack", [zipped, zipped_by_zstandard])
def test_an_archive_cannot_unpack_past_the_limit_whatever_it_declares(pack, monkeypatch):
    monkeypatch.setattr(archive, "MAX_UNPACKED", 2**20)
    files = inspect_files(sample(1, input=" " * 2**21))
    data = pack(files)
    with pytest.raises(InputError, match="unpack to over the limit of 1 MB"):
        read_bytes(data)
    size = struct.pack("<I", len(json.dumps(files["summaries.json"])))
    with pytest.raises(InputError, match=r"summaries\.json is damaged"):
        read_bytes(data.replace(size, struct.pack("<I", 100)))


def test_damaged_files_are_read_or_refused_and_never_crash():
    chance = random.Random(1)
    log = inspect_files(sample(1), sample(2, {"value": {"a": 1}}))
    texts = [
        JOB,
        JOB | {"trial_results": [attempt("a")]},
        promptfoo(row(1), row(1, False, column=1)) | {"config": {"providers": [{"id": "a"}]}},
        plugin_eval({"with": [run(1)], "without": [run(0)]}),
    ]
    damaged = [with_one_odd_value(chance.choice(texts), chance) for _ in range(1000)]
    damaged += [zipped(json.loads(with_one_odd_value(log, chance))) for _ in range(300)]
    for _ in range(600):
        data = bytearray(chance.choice([zipped, zipped_by_zstandard])(log))
        data[chance.randrange(4, len(data))] = chance.randrange(256)
        damaged.append(bytes(data))
    outcomes = set()
    for data in damaged:
        try:
            reading = read_bytes(data)
            pair = Pair(reading.sides[0], reading.sides[-1])
            jsontext.dumps([reading.data(), [side.described for side in reading.sides]])
            pair.check()
            jsontext.dumps([pair.as_ab(), list(pair.cautions())])
            outcomes.add(reading.format)
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"refused", "harbor", "inspect", "promptfoo", "claude-plugin-eval"}


def upload(team, review, data, name):
    return uploads.receive(file=ContentFile(data, name=name), **on(review, team.editor))


@pytest.mark.database
def test_a_file_of_both_sides_needs_no_choice(team):
    data = json.dumps(plugin_eval({"with": [run(1), run(1)], "without": [run(0)]}, cases=6))
    copy = import_file(team, team.draft(), data)
    ab = copy.content["ab"]
    assert ab["trials"][0] == {"task": "job-0", "with": [1, 1], "without": [0]}
    assert ab["usage"] == {"with": {"seconds": 48}, "without": {"seconds": 24}}
    assert (ab["used"], ab["model"], ab["imported_from"]) == (12, "tiny", "claude plugin eval")
    assert ab["source"] == copy.draft.attachments[0].sha256
    assert "model_judged" not in ab and "better" not in ab


@pytest.mark.database
def test_a_file_of_one_side_asks_for_the_other_and_who_judged(team, desk, client):
    review = team.draft(slug="a")
    first = upload(team, review, inspect_log("I", 7, "mine"), "bare.eval")
    assert "holds one side" in words(desk.get(reverse("desk:proposal", args=[review.pk, first.pk])))

    second = upload(team, review, inspect_log("C", 8, "mine"), "skilled.eval")
    api = with_token(team.editor)
    path = f"drafts/a/uploads/{second.pk}/"
    asked = api.get(f"/api/v1/{path}").json()
    assert "Choose two different sides" in asked["problem"]
    _, ours, theirs = asked["questions"][0]["options"]
    choices = {"subject": ours, "baseline": theirs}
    assert "code or a model" in api.get(f"/api/v1/{path}", choices).json()["problem"]

    choices["judged"] = "model"
    shown = words(desk.get(reverse("desk:proposal", args=[review.pk, second.pk]), choices))
    assert "leaves out 1 task" in shown and "Solved 100% of 7 tasks" in shown
    replaces = api.get(f"/api/v1/{path}", choices).json()["replaces"]
    assert send(api, "POST", f"{path}confirm/", choices | {"replaces": replaces}).status_code == 200

    draft = team.copy(review).draft
    assert (draft.ab.source, draft.ab.baseline_source) == (second.sha256, first.sha256)
    assert {file.name for file in draft.attachments} == {"bare.eval", "skilled.eval"}
    team.publish(review)
    assert "imported from Inspect model-judged" in words(client.get("/reviews/a/"))


@pytest.mark.database
@pytest.mark.parametrize(
    ("ours", "message"),
    [
        (inspect_log("C", 5), "at least 6 tasks, and this has 5"),
        (inspect_log("N"), "no attempt passed"),
        (inspect_log(7), "a score of 7"),
        (inspect_log("C", model="made-up/large"), "the same model on both sides"),
        (inspect_log("C", invalidated=True), "marked as invalid"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_sides_that_make_no_trial(team, ours, message):
    review = team.draft()
    theirs = upload(team, review, inspect_log("I"), "bare.eval")
    this = upload(team, review, ours, "skilled.eval")
    choices = {"subject": f"{this.pk}-1", "baseline": f"{theirs.pk}-1"}
    with pytest.raises(InputError, match=message):
        Importing(this, choices).proposal()
