"""Student's t, and the precision to which an A/B's figures are given."""

import math
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache

_SHOWN = Context(prec=6, rounding="ROUND_HALF_UP")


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


def shown(value: Fraction) -> Decimal:
    """The value to 6 significant digits."""
    return _SHOWN.divide(value.numerator, value.denominator)
