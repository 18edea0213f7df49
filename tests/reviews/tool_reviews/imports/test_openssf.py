import pytest

from scoring.formats.errors import InputError
from tests.reviews.tool_reviews.imports.reading import read

CHECK = {"name": "License", "score": 0}
REPORT = {"date": "2024-03-01", "repo": {"commit": "abcdef012345"}, "score": -1, "checks": [CHECK]}


def test_inconclusive_is_not_zero():
    reading = read(REPORT)
    assert (reading.score, reading.checks, reading.date) == (None, {"License": 0}, "2024-03-01")


def test_another_commit_is_warned_of():
    assert read(REPORT).commit_warning("ABCDEF0") is None
    assert "describes commit abcdef012345" in read(REPORT).commit_warning("0123456")
    assert "does not say" in read(REPORT | {"repo": None}).commit_warning("abcdef0")


@pytest.mark.parametrize(
    ("change", "message"),
    [({"score": 11}, "score: should lie"), ({"checks": [CHECK] * 2}, "'License' appears twice")],
)
def test_faults_are_placed(change, message):
    with pytest.raises(InputError, match=message):
        read(REPORT | change)
