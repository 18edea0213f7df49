"""A trial as a review's A/B, however it was run."""

import json

import pytest

from reviews.tool_reviews.content import receipt
from reviews.tool_reviews.content.vouching import vouched
from scoring.formats import InputError, jsontext
from tests.support.team import CORRECTION, send, with_token
from tests.support.text import words

pytestmark = pytest.mark.database

WON = ([1, 1, 1], [0, 0])
LOST = ([0, 0], [1, 1])
TIED = ([1, 0], [1, 0])


def trial(*pairs, **more):
    rows = [
        {"task": f"Job <{number}>", "with": ours, "without": theirs}
        for number, (ours, theirs) in enumerate(pairs, 1)
    ]
    return {"agent": "built-in", "model": "tiny-1", "trials": rows} | more


@pytest.mark.parametrize(
    ("pairs", "result", "said"),
    [
        (
            [WON] * 8,
            "better",
            "Solved 100% of 8 tasks with it and 0% without, a gain of between 35 and 100 points",
        ),
        ([LOST] * 8, "worse", "a loss of between 35 and 100 points"),
        ([WON] + [TIED] * 9, "inconclusive", "from a loss of 24 to a gain of 41 points"),
        ([([0.5], [0.5])] * 28, "no_different", "Scored 50% on 28 tasks with it and 50% without"),
    ],
)
def test_any_result_unlocks_the_grade_and_is_said_in_words(team, client, pairs, result, said):
    team.published(slug="a", ab=trial(*pairs))
    assert said in words(client.get("/reviews/a/"))
    assert said in words(client.get("/"))
    [listed] = client.get("/api/v1/reviews/").json()["results"]
    assert (listed["grade"], listed["ab"]) == ("B+", result)


def test_the_page_and_the_receipt_of_a_full_trial(team, client):
    usage = {"with": {"tokens": 240_000, "seconds": 600}, "without": {"tokens": 80_000}}
    more = {"usage": usage, "used": 99, "model_judged": True, "imported_from": "Inspect"}
    team.published(slug="a", ab=trial(*[WON] * 40, **more))
    page = client.get("/reviews/a/")
    for said in (
        "Rocky’s built-in agent",
        "The model was tiny-1",
        "in 99 of the 120 attempts",
        "one took 2,000 tokens and 5 s",
        "one took 1,000 tokens.",
        "imported from Inspect model-judged",
        "Job <40>",
    ):
        assert said in words(page)
    assert page.text.count('class="attempt ') == 200
    assert len(page.content) < 60_000

    issued = jsontext.loads(client.get("/reviews/a/receipt.json").text)
    assert receipt.verify(issued, name="receipt").differences == []
    issued["revision"]["results"]["ab"]["trials"][0]["with"][0] = 0
    found = "\n".join(receipt.verify(issued, name="receipt").differences)
    assert "trials[0].with: was changed" in found
    assert "working.ab.difference" in found


def test_trials_compare_only_on_the_same_tasks_agent_and_model(team, client):
    same = trial(*[WON] * 8)
    others = {
        "model": same | {"model": "tiny-2"},
        "agent": same | {"agent": "other"},
        "tasks": trial(*[WON] * 7),
        "set": same | {"task_set": "v2"},
        "unnamed": same | {"model": ""},
        "unnamed-too": same | {"model": ""},
    }
    for slug, ab in (others | {"a": same, "b": trial(*[TIED] * 8)}).items():
        team.published(slug=slug, ab=ab)
    team.published(slug="metric")

    found = client.get("/api/v1/compare/?r=a&r=b&r=metric").json()
    assert [each["ab"] for each in found["reviews"]] == ["better", "inconclusive", "better"]
    assert found["notes"] == []
    for query in [*(f"r=a&r={slug}" for slug in others), "r=unnamed&r=unnamed-too"]:
        assert "figures cannot be compared" in words(client.get(f"/compare/?{query}"))


def test_a_checklist_is_only_counted(team, client):
    tasks = [{"task": f"Job {n}", "with": True, "without": n == 0} for n in range(10)]
    for slug in ("a", "b"):
        team.published(slug=slug, ab={"tasks": tasks})
    assert "Did 10 of 10 tasks with it and 1 without" in words(client.get("/reviews/a/"))
    for path in ("/", "/reviews/a/", "/compare/?r=a&r=b", "/api/v1/compare/?r=a&r=b"):
        assert "better" not in words(client.get(path)).lower()
    assert client.get("/api/v1/reviews/").json()["results"][0]["ab"] is None


def test_no_other_form_mixes_with_a_trial_until_it_is_removed(team, desk):
    review = team.draft(slug="a", ab=trial(*[WON] * 6))
    before = team.copy(review).content["ab"]
    for path, value in {"ab.with": [1], "ab.metric": "Speed", "ab.trials": None}.items():
        with pytest.raises(InputError, match="trial"):
            team.edit(review, {path: value})
    assert team.copy(review).content["ab"] == before

    tab = f"{review.get_absolute_url()}ab/"
    shown = words(desk.get(tab))
    assert "Remove the trial" in shown and "As a metric" not in shown
    desk.post(f"{review.get_absolute_url()}clear/", {"path": "ab", "was": jsontext.dumps(before)})
    assert "As a metric" in words(desk.get(tab))


def test_the_api_refuses_what_is_no_trial(team):
    content = {"slug": "a", "ab": trial(*[WON] * 5)}
    refused = send(with_token(team.editor), "POST", "drafts/", {"content": content})
    assert refused.status_code == 400
    assert "at least 6 tasks" in json.dumps(refused.json())


def test_a_changed_attempt_is_shown_in_words(team, desk):
    review = team.published(slug="a", ab=trial(*[WON] * 6))
    team.edit(review, {"ab": trial(TIED, *[WON] * 5), "change": CORRECTION})
    shown = words(desk.get(f"{review.get_absolute_url()}publish/"))
    assert "with the tool" in shown and "Job <1>" in shown


def test_a_trial_is_the_labs_only_while_it_is_whole():
    ab = trial(*[WON] * 6, TIED)
    run = {"run": 1, "report": {"results": {"ab": ab | {"task_set": ""}}}}
    content = {"ab": ab | {"origin": "lab:1"}, "lab": run}
    assert vouched(content) == content
    for change in ({"trials": ab["trials"][:6]}, {"model": "large-1"}):
        assert "origin" not in vouched(content | {"ab": content["ab"] | change})["ab"]
