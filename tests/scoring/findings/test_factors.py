import random
from decimal import Decimal

import pytest

from scoring.findings.factors import MAX_FACTOR, times_faster


@pytest.mark.parametrize(
    ("claim", "factor"),
    [
        ("It is something like 10x as fast as paper", "10"),
        ("10-100x faster than the others", "10"),
        ("From 2x to 4x faster", "2"),
        ("**14 times** smaller and **2.5 times** faster", "2.5"),
        ("A 1,000× speed-up", "1000"),
        ("Ten times\nfaster", "10"),
        ("Twice as fast", "2"),
        ("14 times smaller", None),
        ("40% faster", None),
        ("0.5x as fast", None),
        ("2,5x faster", None),
    ],
)
def test_the_factor_that_a_claim_names(claim, factor):
    assert times_faster(claim) == (factor and Decimal(factor))


def test_any_words_give_a_usable_factor_or_none():
    pieces = ["0", "1", "99999", ",000", ".", "-", "x", " ", "ſix", "fİve", " times", " faster"]
    chance = random.Random(1)
    for _ in range(5000):
        factor = times_faster("".join(chance.choices(pieces, k=6)))
        assert factor is None or 1 <= factor <= MAX_FACTOR
