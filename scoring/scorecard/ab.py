"""What an A/B shows: the two sides, their difference, and how sure that difference is."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from scoring.scorecard import trials
from scoring.scorecard.results import AB
from scoring.scorecard.student import shown, t_critical


@dataclass(frozen=True)
class Comparison:
    """Means for a metric or a trial, or counts of tasks done. The difference is with − without."""

    with_tool: Decimal
    without_tool: Decimal
    difference: Decimal
    interval: tuple[Decimal, Decimal] | None
    """The 95% interval for the difference: a trial's own, or Welch's where values allow one."""
    did_worse: bool

    @property
    def spans_zero(self) -> bool:
        return self.interval is not None and self.interval[0] <= 0 <= self.interval[1]


def compare(ab: AB) -> Comparison:
    if ab.trials:
        found = trials.outcome(ab)
        solved, solved_without = trials.shares_solved(ab)
        did_worse = found.result == "worse"
        return Comparison(solved, solved_without, found.effect, found.interval, did_worse)

    if ab.tasks:
        done = Decimal(sum(task.with_tool for task in ab.tasks))
        done_without = Decimal(sum(task.without_tool for task in ab.tasks))
        return Comparison(done, done_without, done - done_without, None, done < done_without)

    with_tool = [Fraction(value) for value in ab.with_tool]
    without_tool = [Fraction(value) for value in ab.without_tool]
    difference = statistics.mean(with_tool) - statistics.mean(without_tool)
    margin = _welch_margin(with_tool, without_tool)
    return Comparison(
        with_tool=shown(statistics.mean(with_tool)),
        without_tool=shown(statistics.mean(without_tool)),
        difference=shown(difference),
        interval=(shown(difference - margin), shown(difference + margin)) if margin else None,
        did_worse={"higher": difference < 0, "lower": difference > 0, None: False}[ab.better],
    )


def _welch_margin(a: Sequence[Fraction], b: Sequence[Fraction]) -> Fraction | None:
    if min(len(a), len(b)) < 2:
        return None
    error_a, error_b = statistics.variance(a) / len(a), statistics.variance(b) / len(b)
    if not (error := error_a + error_b):
        return None
    freedom = error**2 / (error_a**2 / (len(a) - 1) + error_b**2 / (len(b) - 1))
    return Fraction(t_critical(float(freedom)) * math.sqrt(error))
