import random
from decimal import Decimal

import pytest

from scoring.formats import InputError
from scoring.scorecard.results import AB, TrialTask
from scoring.scorecard.trials import detectable_gain, outcome, shares_solved


def rows(*pairs):
    return [
        {"task": f"Job {number}", "with": ours, "without": theirs}
        for number, (ours, theirs) in enumerate(pairs, 1)
    ]


WON = ([1, 1], [0, 0])
LOST = ([0, 0], [1, 1])
TIED = ([1, 0], [1, 0])


@pytest.mark.parametrize(
    ("pairs", "effect", "low", "high", "result"),
    [
        # 0.8 ± 2.262157 × 0.2, cut at 1.
        ([WON] * 8, "1", "0.347569", "1", "better"),
        ([LOST] * 8, "-1", "-1", "-0.347569", "worse"),
        # 1/12 ± 2.200985 × √(35/12 ÷ 11 ÷ 12).
        ([WON] + [TIED] * 9, "0.1", "-0.243837", "0.410503", "inconclusive"),
        # 0 ± 2.045230 × √(2 ÷ 29 ÷ 30).
        ([TIED] * 28, "0", "-0.0980613", "0.0980613", "no_different"),
    ],
)
def test_worked_examples(pairs, effect, low, high, result):
    found = outcome(AB.read({"trials": rows(*pairs)}, name="ab"))
    assert found.effect == Decimal(effect)
    assert found.interval == (Decimal(low), Decimal(high))
    assert found.result == result


def test_a_task_counts_once_however_often_it_was_tried():
    ab = AB.read({"trials": rows(([1] * 50, [0]), *[([0], [0, 0.5])] * 7)}, name="ab")
    assert shares_solved(ab) == (Decimal("0.125"), Decimal("0.21875"))
    assert outcome(ab).effect == Decimal("-0.09375")


@pytest.mark.parametrize(
    ("ab", "cause"),
    [
        ({"trials": rows(*[WON] * 5)}, "at least 6 tasks, and this has 5"),
        ({"trials": rows(*[([0], [0])] * 6)}, "no attempt passed"),
        ({"trials": rows(*[WON] * 3) * 2}, "'Job 1' twice"),
        ({"trials": rows(*[WON] * 6, ([1], []))}, r"trials\[6\]: needs an attempt"),
        ({"trials": rows(*[WON] * 6, ([2], [0]))}, r"trials\[6\].with\[0\]: should be less"),
        ({"trials": rows(*[WON] * 6), "with": [1]}, "keep one form"),
        ({"trials": rows(*[WON] * 6), "used": 13}, "only 12 attempts"),
        ({"with": [1], "without": [2], "model_judged": True}, "belongs to a trial"),
    ],
)
def test_what_is_no_trial(ab, cause):
    with pytest.raises(InputError, match=cause):
        AB.read(ab, name="ab")


def share_found(*, tasks, repeats, gain, trials):
    """How often simulated trials find a difference, on tasks that run from easy to hard."""
    chance = random.Random(1)

    def attempts(rate):
        return tuple(int(chance.random() < rate) for _ in range(repeats))

    found = 0
    for _ in range(trials):
        rates = [chance.uniform(0, 1 - gain) for _ in range(tasks)]
        tried = [
            TrialTask.model_construct(with_tool=attempts(rate + gain), without_tool=attempts(rate))
            for rate in rates
        ]
        found += outcome(AB.model_construct(trials=tried)).result in ("better", "worse")
    return found / trials


@pytest.mark.parametrize(
    ("tasks", "repeats", "gain", "trials", "least", "most"),
    [
        (10, 1, 0, 500, 0, 0.02),
        (24, 3, 0, 500, 0, 0.02),
        (40, 3, 0, 1000, 0, 0.02),
        (40, 1, 0, 400, 0, 0.05),
        (24, 3, 0.2, 300, 0.45, 0.6),
        (40, 3, 0.2, 300, 0.84, 0.92),
    ],
)
def test_error_rates(tasks, repeats, gain, trials, least, most):
    assert least <= share_found(tasks=tasks, repeats=repeats, gain=gain, trials=trials) <= most


@pytest.mark.parametrize(("tasks", "repeats"), [(12, 1), (12, 3), (24, 3), (40, 5)])
def test_the_detectable_gain_is_found_about_four_times_in_five(tasks, repeats):
    gain = float(detectable_gain(tasks, repeats))
    assert 0.73 < share_found(tasks=tasks, repeats=repeats, gain=gain, trials=200) < 0.9


def test_the_smallest_trial_finds_only_the_whole_gain():
    assert detectable_gain(6, 1) == 1
    with pytest.raises(ValueError, match="at least 6 tasks"):
        detectable_gain(5, 3)
