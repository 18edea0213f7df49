from decimal import Decimal

import pytest

from reviews.evidence.readers.numerals import read_number
from scoring.formats import InputError


@pytest.mark.parametrize(
    ("text", "number"),
    [("1.234", "1.234"), ("1,5", "1.5"), ("1,024.5", "1024.5"), (" 2e3 ", "2000"), ("12.", "12")],
)
def test_a_number_with_one_reading(text, number):
    assert read_number(text) == Decimal(number)


@pytest.mark.parametrize(
    ("text", "cause"), [("1,234", "two ways"), ("NaN", "not a number"), ("1.2.3", "not a number")]
)
def test_any_other_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read_number(text)
