from decimal import Decimal

import pytest

from reviews.lab.engine.formats import Report
from reviews.lab.engine.replay import Replay
from reviews.lab.engine.report import Step
from scoring.formats import InputError


def report(numbers, output="", **more):
    step = Step(id="with-1", role="with", label="A/B", command="x", outcome="hit", output=output)
    results = {"ab": {"with": [Decimal(each) for each in numbers.split()]}}
    nothing = {"observations": (), "untested": (), "watched": True, "machine": {}}
    return Report(results=results, steps=(step,), **nothing, **more)


@pytest.mark.parametrize(
    ("transcript", "published", "replayed", "is_misread"),
    [
        ("0,75", "75 75", "0.75 0.75", True),
        ("error 1e-05", "5 5", "0.00001 0.00002", True),
        ("0.5", "0.5 3", "0.25 0.1234567893", True),
        ("0.5", "0.5 3333333", "0.5 0.25", True),
        ("12.5\nwarning: 3 retries", "12.5 14", "31 28.5", False),
    ],
)
def test_numbers_may_vary_but_not_be_misread(transcript, published, replayed, is_misread):
    replay = Replay(report(published, transcript), report(replayed, lab_version=2))
    assert bool(replay.differences) == is_misread


def test_a_step_of_an_unknown_kind_is_refused():
    step = {"id": "soak-1", "role": "soak", "label": "Soak", "command": "true"}
    with pytest.raises(InputError, match="receipt: role: is not the role of any kind of step"):
        Step.read(step, name="receipt")
