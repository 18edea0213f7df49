"""What a published score leaves out, and what it would be under other weights.

These read sub-scores and an A/B as they were stored. None of them is a Rocky Score.
"""

from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any, cast

from scoring.exact import round_half_up
from scoring.scorecard import trials
from scoring.scorecard.rollup import UNSAFE_CAP

Subscores = Mapping[str, int | None]
Weights = Mapping[str, Decimal | int]
ABResult = trials.Result


def reweighed(subscores: Subscores, weights: Weights, *, unsafe: bool) -> int | None:
    """The rollup over the measured sub-scores that `weights` names, if any has weight."""
    terms = [(w, value) for key, w in weights.items() if (value := subscores[key]) is not None]
    if not (total := sum(weight for weight, _ in terms)):
        return None
    mean = round_half_up(Fraction(sum(weight * value for weight, value in terms)) / Fraction(total))
    return min(mean, UNSAFE_CAP) if unsafe else mean


def score_range(subscores: Subscores, weights: Weights, *, unsafe: bool) -> list[int | None]:
    """The score if every unmeasured sub-score were 0, and if each were 100."""
    filled = ({k: end if v is None else v for k, v in subscores.items()} for end in (0, 100))
    return [reweighed(each, weights, unsafe=unsafe) for each in filled]


def ab_result(ab: Mapping[str, Any], comparison: Mapping[str, Any]) -> ABResult | None:
    """Name the outcome. A checklist has none, nor has a metric that moved with no direction."""
    if ab.get("trials"):
        return cast(ABResult, comparison["result"])
    if ab.get("tasks"):
        return None
    low, high = comparison.get("interval") or [comparison["difference"]] * 2
    if low <= 0 <= high:
        return "no_different"
    if not (better := ab.get("better")):
        return None
    return "better" if (low > 0) == (better == "higher") else "worse"
