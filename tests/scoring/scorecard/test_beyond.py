from decimal import Decimal

import pytest

from scoring.scorecard.beyond import ab_result, reweighed, score_range

HALF = {"claim": 100, "docs": 25, "safety": None}


def test_the_range_keeps_the_weights_the_rounding_and_the_cap():
    weights = {"claim": Decimal("0.5"), "docs": Decimal("0.5"), "safety": 1}
    assert reweighed(HALF, weights, unsafe=False) == 63
    assert score_range(HALF, weights, unsafe=False) == [31, 81]
    assert score_range(HALF, weights, unsafe=True) == [31, 44]
    assert reweighed(HALF, {"claim": 0, "safety": 3}, unsafe=False) is None


@pytest.mark.parametrize(
    ("ab", "difference", "interval", "result"),
    [
        ({"tasks": [1], "better": "lower"}, 1, None, None),
        ({"tasks": [1]}, 0, None, None),
        ({"better": "lower"}, -2, [-3, -1], "better"),
        ({"better": "lower"}, -2, [-4, 0], "no_different"),
        ({"better": "higher"}, -2, None, "worse"),
        ({}, 2, [1, 3], None),
        ({}, 2, [-1, 5], "no_different"),
    ],
)
def test_an_ab_in_a_word(ab, difference, interval, result):
    assert ab_result(ab, {"difference": difference, "interval": interval}) == result
