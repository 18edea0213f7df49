"""What an A/B shows: the two sides, their difference, and how sure that difference is."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache

from scoring.scorecard.results import AB

_SHOWN = Context(prec=6, rounding="ROUND_HALF_UP")


@dataclass(frozen=True)
class Comparison:
    """Means for a metric, or counts of tasks done. The difference is with minus without."""

    with_tool: Decimal
    without_tool: Decimal
    difference: Decimal
    interval: tuple[Decimal, Decimal] | None
    """Welch's 95% interval for the difference, where the values allow one."""
    did_worse: bool

    @property
    def spans_zero(self) -> bool:
        return self.interval is not None and self.interval[0] <= 0 <= self.interval[1]


def compare(ab: AB) -> Comparison:
    if ab.tasks:
        done = Decimal(sum(task.with_tool for task in ab.tasks))
        done_without = Decimal(sum(task.without_tool for task in ab.tasks))
        return Comparison(done, done_without, done - done_without, None, done < done_without)

    with_tool = [Fraction(value) for value in ab.with_tool]
    without_tool = [Fraction(value) for value in ab.without_tool]
    difference = statistics.mean(with_tool) - statistics.mean(without_tool)
    margin = _welch_margin(with_tool, without_tool)
    return Comparison(
        with_tool=_shown(statistics.mean(with_tool)),
        without_tool=_shown(statistics.mean(without_tool)),
        difference=_shown(difference),
        interval=(_shown(difference - margin), _shown(difference + margin)) if margin else None,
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


@lru_cache(maxsize=256)
def t_critical(freedom: float) -> float:
    """The t within which 95% of Student's distribution lies, for 1 or more degrees of freedom."""
    # With t = √ν·tan θ the density is scale·cos(θ)^(ν−1): smooth, so Simpson's rule suits it,
    # and falling, so Newton's method climbs to the answer from below and never overshoots.
    log_ratio = math.lgamma((freedom + 1) / 2) - math.lgamma(freedom / 2)
    scale = math.exp(log_ratio) / math.sqrt(math.pi)

    def density(angle: float) -> float:
        return scale * math.pow(math.cos(angle), freedom - 1)

    steps = 128
    angle = math.atan(1.95 / math.sqrt(freedom))
    for _ in range(8):
        width = angle / steps
        inner = sum((4 if i % 2 else 2) * density(i * width) for i in range(1, steps))
        area = (density(0) + inner + density(angle)) * width / 3
        angle += (0.475 - area) / density(angle)
    return math.sqrt(freedom) * math.tan(angle)


def _shown(value: Fraction) -> Decimal:
    return _SHOWN.divide(value.numerator, value.denominator)
