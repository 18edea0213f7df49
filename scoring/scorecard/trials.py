"""What a trial shows: whether an agent did better with the tool, and how sure that is.

Tasks are the unit, since repeats of one task are not independent.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Literal

from scoring.scorecard.results import AB, MIN_TASKS
from scoring.scorecard.student import shown, t_critical

__all__ = ["MIN_TASKS", "Outcome", "Result", "detectable_gain", "outcome", "shares_solved"]

Result = Literal["better", "no_different", "worse", "inconclusive"]

NEGLIGIBLE = Decimal("0.1")

# The variance of one attempt, on tasks that run evenly from easy to hard.
_ATTEMPT_VARIANCE = 0.18
_FOUR_IN_FIVE = statistics.NormalDist().inv_cdf(0.8)


@dataclass(frozen=True)
class Outcome:
    effect: Decimal
    """The mean over tasks of the score with the tool minus the score without it."""
    interval: tuple[Decimal, Decimal]
    result: Result


def outcome(ab: AB) -> Outcome:
    """Judge an A/B that holds `trials`."""
    gains = [_mean(task.with_tool) - _mean(task.without_tool) for task in ab.trials]
    # One made-up win and one loss keep a few tasks that happen to agree from looking certain.
    padded = [*gains, Fraction(1), Fraction(-1)]
    centre = statistics.mean(padded)
    error = math.sqrt(statistics.variance(padded) / len(padded))
    margin = Fraction(t_critical(len(padded) - 1) * error)
    low = shown(max(centre - margin, Fraction(-1)))
    high = shown(min(centre + margin, Fraction(1)))
    return Outcome(shown(statistics.mean(gains)), (low, high), _result(low, high))


def shares_solved(ab: AB) -> tuple[Decimal, Decimal]:
    """The mean score with the tool and without it, where each task counts once."""
    with_tool = statistics.mean(_mean(task.with_tool) for task in ab.trials)
    without_tool = statistics.mean(_mean(task.without_tool) for task in ab.trials)
    return shown(with_tool), shown(without_tool)


def detectable_gain(tasks: int, repeats: int) -> Decimal:
    """The true gain, from 0 to 1, that a trial of this size calls better about 4 times in 5.

    It assumes tasks that run from easy to hard, and a tool that helps with each alike.
    """
    if tasks < MIN_TASKS or repeats < 1:
        raise ValueError(f"A trial needs at least {MIN_TASKS} tasks, each tried at least once.")
    variance = 2 * _ATTEMPT_VARIANCE / repeats
    # The interval is clear of 0 when the sum of the gains passes t × (tasks + 2) × its error.
    # With the expected sum of squares in the error, that is a quadratic in the gain:
    #   (tasks × gain − luck)² = scale × (squares + gain² × 2 × tasks ÷ (tasks + 2))
    luck = _FOUR_IN_FIVE * math.sqrt(tasks * variance)
    scale = t_critical(tasks + 1) ** 2 * (tasks + 2) / (tasks + 1)
    squares = (tasks - 1) * variance + 2
    a = tasks**2 - scale * 2 * tasks / (tasks + 2)
    half_b = tasks * luck
    c = luck**2 - scale * squares
    gain = (half_b + math.sqrt(half_b**2 - a * c)) / a
    return Decimal(math.ceil(100 * min(gain, 1))) / 100


def _mean(attempts: Sequence[Decimal]) -> Fraction:
    return sum(map(Fraction, attempts), Fraction(0)) / len(attempts)


def _result(low: Decimal, high: Decimal) -> Result:
    if low > 0:
        return "better"
    if high < 0:
        return "worse"
    if low >= -NEGLIGIBLE and high <= NEGLIGIBLE:
        return "no_different"
    return "inconclusive"
