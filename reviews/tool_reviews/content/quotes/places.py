"""Recognising words that say where a redacted finding is."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from reviews.evidence.leaks import Span
from scoring.findings.locators import Locator

_NUMBERS = r"(?P<first>\d{1,9})(?:\s?(?:-|–|to)\s?L?(?P<last>\d{1,9}))?"
_ANY_LINE = re.compile(r"(?i)\blines? \d+")


def spans_naming(places: Iterable[Locator], text: str) -> list[Span]:
    """Where a text gives a file with one of its hidden lines, as `app.py:6` or in words."""
    spans = []
    for place in places:
        if place.lines is None or PurePosixPath(place.name).name not in text:
            continue
        for found in _mentions(place, text):
            first = int(found["first"])
            last = int(found["last"] or first)
            if first <= place.lines[1] and place.lines[0] <= last:
                spans.append(found.span())
    return spans


def hint_in(title: str, places: Iterable[Locator]) -> str | None:
    """The file or line that a redacted finding's own title names. Either alone gives it away."""
    for place in places:
        name = PurePosixPath(place.name).name
        # Without an extension or a folder, a file's name is also an ordinary word.
        telling = name if "." in name else place.name
        if re.search(r"[./]", telling) and re.search(_word(telling), title, re.IGNORECASE):
            return telling
    found = _ANY_LINE.search(title)
    return found[0] if found else None


def _mentions(place: Locator, text: str) -> Iterator[re.Match[str]]:
    file = rf"(?:[\w.-]{{1,200}}/){{0,20}}{_word(PurePosixPath(place.name).name)}"
    line_after = r"""(?::|\#L|\(|[`"']?,?\s\(?(?:at |on )?[Ll]ines?\s)"""
    yield from re.finditer(rf"(?<![\w.-]){file}{line_after}{_NUMBERS}", text)
    yield from re.finditer(rf"""[Ll]ines?\s{_NUMBERS}\s(?:of|in)\s[`"']?{file}""", text)


def _word(name: str) -> str:
    return rf"(?<![\w.-]){re.escape(name)}(?![\w-])"
