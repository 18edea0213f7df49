"""The factor in a claim such as "10x faster"."""

import re
from decimal import Decimal

MAX_FACTOR = 1_000_000

_IN_WORDS = {
    "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9,
    "ten": 10, "twenty": 20, "fifty": 50, "hundred": 100, "thousand": 1000,
}  # fmt: skip
_NUMBER = r"(?:\d{1,3}(?:,\d{3}){1,2}|\d{1,7}(?:\.\d{1,3})?)"
_TIMES = r"\ ?(?:[x×]|times|-?fold)"
FACTOR = rf"""(?:
    (?<![\w.,])(?P<number>{_NUMBER})(?:(?:{_TIMES})?\ ?(?:[-–]|to)\ ?{_NUMBER})?\+?{_TIMES}\+?
  | \b(?P<word>{"|".join(_IN_WORDS)}){_TIMES}
  | \b(?P<twice>twice)
)"""
"""A verbose pattern. Of a range, `number` is the lower end."""
_FASTER = re.compile(
    rf"{FACTOR}\ (?:faster|quicker|as\ (?:fast|quick)|speed-?\ ?ups?|the\ speed)\b",
    re.VERBOSE | re.IGNORECASE,
)


def times_faster(claim: str) -> Decimal | None:
    """How many times faster a claim says that something is. Of a range, the least."""
    found = _FASTER.search(" ".join(claim.replace("*", "").split()))
    if not found:
        return None
    if found["twice"]:
        return Decimal(2)
    if found["word"]:
        # A letter such as "ſ" matches "s" when case is ignored.
        factor = Decimal(_IN_WORDS.get(found["word"].casefold(), 0))
    else:
        factor = Decimal(found["number"].replace(",", ""))
    return factor if 1 <= factor <= MAX_FACTOR else None
