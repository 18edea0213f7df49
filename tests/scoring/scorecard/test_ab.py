from decimal import Decimal

import pytest

from scoring.scorecard.ab import compare
from scoring.scorecard.results import AB
from scoring.scorecard.student import t_critical


@pytest.mark.parametrize(
    ("freedom", "tabled"), [(1, 12.7062), (2, 4.3027), (5, 2.5706), (30, 2.0423), (10**6, 1.96)]
)
def test_critical_values_are_those_of_the_tables(freedom, tabled):
    assert t_critical(freedom) == pytest.approx(tabled, abs=1e-4)


def test_welch_interval():
    # Both variances are 1/3, so there are 4 degrees of freedom: 10/3 ± 2.776445 × √(2/9).
    found = compare(AB.model_validate({"better": "lower", "with": [8, 9, 9], "without": [5, 6, 5]}))
    assert found.interval == (Decimal("2.02450"), Decimal("4.64216"))
    assert (found.did_worse, found.spans_zero) == (True, False)


@pytest.mark.parametrize(("a", "b"), [([3], [1, 2]), ([3, 3], [1, 1])])
def test_no_interval_is_made_up_from_one_value_or_no_spread(a, b):
    assert compare(AB.model_validate({"with": a, "without": b})).interval is None
