"""Every released version of the rules by which a quote is found.

Published findings name their version, and are checked by it for ever. So never edit one: add the
next.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Matching:
    version: int
    plain: Mapping[str, str]
    """What each typographic or invisible character is read as."""
    unspaced: str
    """The characters between which white space does not count, as the inside of a regex class."""
    loose_locators: bool
    """Whether a locator may have a column or an anchor, and its accents in either form."""

    @cached_property
    def replaced(self) -> re.Pattern[str]:
        """Matches the characters to replace, and all past U+FFFF, as listing those is slow."""
        listed = "".join(char for char in self.plain if char <= "\uffff")
        return re.compile(f"[{listed}\U00010000-\U0010ffff]")

    def replaced_in(self, text: str) -> set[str]:
        return self.plain.keys() & self.replaced.findall(text)

    @cached_property
    def wrap(self) -> re.Pattern[str]:
        return re.compile(f"(?<=[{self.unspaced}]) (?=[{self.unspaced}])")


def _through(first: int, last: int) -> str:
    return "".join(map(chr, range(first, last + 1)))


_TYPOGRAPHY = {
    **dict.fromkeys("\u2018\u2019\u201a\u201b", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u201f", '"'),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2212", "-"),
    **dict.fromkeys("\xad\u200b\ufeff", ""),
    **dict.fromkeys("\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000", " "),
    **dict.fromkeys(_through(0x2000, 0x200A), " "),
    "\u2026": "...",
    "\ufb00": "ff",
    "\ufb01": "fi",
    "\ufb02": "fl",
    "\ufb03": "ffi",
    "\ufb04": "ffl",
}
_DIRECTION_MARKS = "\u061c\u200e\u200f" + _through(0x202A, 0x202E) + _through(0x2066, 0x2069)
_VARIATION_SELECTORS = (
    "\u180b\u180c\u180d\u180f" + _through(0xFE00, 0xFE0F) + _through(0xE0100, 0xE01EF)
)
_HAN_OR_KANA = (
    "\u3005-\u3007\u3041-\u30ff\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
    "\uff66-\uff9f\U00020000-\U000323af"
)
_FULL_WIDTH_PUNCTUATION = (
    "\u3001-\u3003\u3008-\u3011\u3014-\u301f\u3030\u303d\ufe10-\ufe19\ufe30-\ufe6b"
    "\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65"
)

FIRST = Matching(1, _TYPOGRAPHY, _HAN_OR_KANA, loose_locators=False)
CURRENT = Matching(
    2,
    _TYPOGRAPHY | dict.fromkeys(_DIRECTION_MARKS + _VARIATION_SELECTORS, ""),
    _HAN_OR_KANA + _FULL_WIDTH_PUNCTUATION,
    loose_locators=True,
)
VERSIONS = {each.version: each for each in (FIRST, CURRENT)}
