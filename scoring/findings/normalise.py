"""The differences between a quote and its artifact that do not count.

`fold` evens out characters and `collapse` evens out spacing; `normalise` does both. `Unfolding`
leads from folded text back to the text as it was written.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from scoring.findings.matching import CURRENT, Matching

_ASCII = bytes(range(128))
_SPACES = bytes(code for code in _ASCII if chr(code).isspace())
# The only marks that compose with an ASCII character.
_ACCENT = re.compile("[\u0300-\u036f]")
# Spelled without `+`, so that the engine can skip ahead to the first character of the class.
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")


def normalise(text: str, matching: Matching = CURRENT) -> str:
    """The form in which texts are compared. Two quotes are the same if this is."""
    return collapse(fold(text, matching), matching)


def fold(text: str, matching: Matching = CURRENT) -> str:
    """Compose accents, and spell typographic characters as a keyboard would."""
    if text.isascii():
        return text
    text, unusual = _compose(text)
    for char in matching.replaced_in(unusual):
        text = text.replace(char, matching.plain[char])
    return text


def collapse(folded: str, matching: Matching = CURRENT) -> str:
    """One space between words, and none inside the scripts that wrap anywhere."""
    spaced = " ".join(folded.split())
    return spaced if spaced.isascii() else matching.wrap.sub("", spaced)


def squeeze(folded: str) -> bytes:
    """UTF-8 with no white space. Texts that collapse alike squeeze alike, at far less cost."""
    return folded.encode().translate(None, _SPACES)


class Unfolding:
    """Maps ranges of `folded`, which is `fold(text)`, to ranges of `text`."""

    def __init__(self, text: str, folded: str, matching: Matching = CURRENT) -> None:
        self._passes: list[_Edits] = []
        if folded == text:
            return
        composed, unusual = _compose(text)
        plain = matching.plain
        # A pattern of just the few that are here is many times faster than one of them all.
        if resized := [char for char in matching.replaced_in(unusual) if len(plain[char]) != 1]:
            found = re.finditer(f"[{''.join(sorted(resized))}]", composed)
            self._passes.append(_Edits((*char.span(), len(plain[char[0]])) for char in found))
        if composed != text:
            self._passes.append(_Edits(_compositions(text)))

    def range(self, start: int, end: int) -> tuple[int, int]:
        """A range that begins or ends inside a replacement takes in all that was replaced."""
        for edits in self._passes:
            start, end = edits.origin(start)[0], edits.origin(end - 1)[1]
        return start, end


class _Edits:
    """The replacements that one pass made, each given as (start, end, new length)."""

    def __init__(self, replacements: Iterable[tuple[int, int, int]]) -> None:
        self._new_starts = [0]
        self._ranges = [(0, 0, 0)]
        growth = 0
        for start, end, length in replacements:
            self._new_starts.append(start + growth)
            self._ranges.append((start, end, start + growth + length))
            growth += length - (end - start)

    def origin(self, index: int) -> tuple[int, int]:
        """The range that the character now at `index` came from."""
        start, end, new_end = self._ranges[bisect_right(self._new_starts, index) - 1]
        if index < new_end:
            return start, end
        before = end + index - new_end
        return before, before + 1


def _compositions(text: str) -> Iterator[tuple[int, int, int]]:
    for run in _BEYOND_ASCII.finditer(text):
        start = run.start()
        if start and not text[start - 1].isspace():
            start -= 1
        if unicodedata.is_normalized("NFC", text[start : run.end()]):
            continue
        for end in range(start + 1, run.end() + 1):
            if end == run.end() or _begins_cluster(text, start, end):
                if (composed := _nfc(text[start:end])) != text[start:end]:
                    yield start, end, len(composed)
                start = end


def _begins_cluster(text: str, start: int, at: int) -> bool:
    """Whether the character at `at` composes apart from those that begin at `start`."""
    if unicodedata.combining(unicodedata.normalize("NFD", text[at])[0]):
        return False
    return _nfc(text[start : at + 1]) == _nfc(text[start:at]) + _nfc(text[at])


def _compose(text: str) -> tuple[str, str]:
    """A text in NFC, and its characters beyond ASCII. Those are few, and quick to look through."""
    unusual = _beyond_ascii(text)
    if _ACCENT.search(unusual) or not unicodedata.is_normalized("NFC", unusual):
        text = _nfc(text)
        unusual = _beyond_ascii(text)
    return text, unusual


def _beyond_ascii(text: str) -> str:
    return text.encode().translate(None, _ASCII).decode()


def _nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)
