import pytest

from scoring.dx.judge import judge
from scoring.dx.stability import RunResult, stability
from tests.scoring.dx.records import PASSED, record


def reading(score, commit="abc", **changes):
    return RunResult(commit, "1", "plan", judge(record(score, **changes)))


@pytest.mark.parametrize(
    ("scores", "status"),
    [([], "not_measured"), ([80], "not_measured"), ([80, 83], "stable"), ([80, 82, 84], "drift")],
)
def test_every_pair_must_be_within_three_points(scores, status):
    assert stability([reading(score) for score in scores]).status == status


def test_a_changed_gate_is_drift():
    failed = reading(80, gates={"build": PASSED | {"outcome": "fail"}})
    assert stability([reading(80), failed]).drift == ("The build gate went from passed to fired.",)


def test_audits_of_another_commit_are_not_compared():
    assert stability([reading(50, "old"), reading(80)]).status == "not_measured"
