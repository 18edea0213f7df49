import pytest

from reviews.tool_reviews.content.draft import Draft
from scoring.scorecard import locks, rollup
from scoring.scorecard.rules import Rules
from tests.support.team import READY

FINDING = {"findings": [{"kind": "exfil", "note": "Posts the history."}]}


def notices(check, **changes):
    work = Draft.model_validate({"slug": "t"} | READY | changes)
    card = rollup.score(work, work, Rules())
    extra = {"has_provenance": False} if check is locks.blockers else {}
    return [notice.field for notice in check(work, work, work, card, **extra)]


def said(key, verdict, why="Seen."):
    return {"v2": {key: {"verdict": verdict, "why": why}}}


@pytest.mark.parametrize(
    ("changes", "fields"),
    [
        ({}, []),
        ({"verdict": None}, ["verdict"]),
        ({"why": " "}, ["why"]),
        (said("works", "yes", why=""), ["v2.works.why"]),
        (said("works", "no") | {"runs": []}, ["runs"]),
        (said("works", "unverified") | {"runs": []}, []),
        (said("safe", "yes"), ["safety"]),
        (said("safe", "no") | {"safety": {"findings": []}}, ["safety"]),
        (said("safe", "no") | {"safety": FINDING, "ab": None}, []),
        (said("claims_honest", "mixed") | {"claims": [], "claim_checks": []}, ["claims"]),
        (said("provenance", "yes"), ["provenance_notes"]),
        (said("provenance", "yes") | {"provenance_notes": "Steady commits."}, []),
        ({"ab": None}, ["ab"]),
        ({"ab": None, "usefulness": "Unproven so far."}, []),
    ],
)
def test_blockers(changes, fields):
    assert notices(locks.blockers, **changes) == fields


@pytest.mark.parametrize(
    ("changes", "fields"),
    [
        ({}, []),
        ({"verdict": "VAPOR"}, ["verdict"]),
        ({"verdict": "UNPROVEN"}, []),
        (said("safe", "yes") | {"safety": FINDING}, ["v2.safe.verdict"]),
        ({"claims": [{"id": "c2", "text": "Untested", "headline": True}]}, ["claims"]),
        ({"ab": {"better": "higher", "with": [1, 9], "without": [2, 7]}}, ["ab"]),
        ({"ab": {"tasks": [{"task": "a", "with": False, "without": True}]}}, ["ab"]),
    ],
)
def test_warnings(changes, fields):
    assert notices(locks.warnings, **changes) == fields
