"""Finding a quote in one text, at the text's own offsets and lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from scoring.findings.markup import as_rendered
from scoring.findings.matching import CURRENT, Matching
from scoring.findings.normalise import Unfolding, collapse, fold, normalise, squeeze

LINE_END = re.compile(r"\r\n?|\n")

_GAP = re.compile(r"\s*")


@dataclass(frozen=True)
class Span:
    """`text` is what stands from `start` to `end`, as written. Lines count from 1."""

    start: int
    end: int
    first_line: int
    last_line: int
    text: str


def split_lines(text: str) -> list[str]:
    """The lines of a text, without their ends. Unlike `str.splitlines`, only CR and LF end one."""
    lines = LINE_END.split(text)
    return lines if lines[-1] else lines[:-1]


def find_all(text: str, quote: str, matching: Matching = CURRENT) -> list[Span]:
    """Every occurrence of a quote, in order, overlapping ones included."""
    return list(Searchable(text, matching).find(quote))


class Searchable:
    """A text made ready to be searched for quotes.

    The search runs on `squeezed`, which has no white space, and then checks the spacing of each
    match. So a file never has to be normalised whole, nor mapped character by character.
    """

    def __init__(self, text: str, matching: Matching = CURRENT) -> None:
        self.text = text
        self._matching = matching
        self._folded = fold(text, matching)
        self.squeezed_utf8 = squeeze(self._folded)

    @cached_property
    def squeezed(self) -> str:
        return self.squeezed_utf8.decode()

    @cached_property
    def rendered(self) -> "Searchable":
        """The same text with its Markdown marks unseen, for hints alone."""
        return Searchable(as_rendered(self.text), self._matching)

    def find(self, quote: str) -> Iterator[Span]:
        """Every occurrence of a quote, in order. A blank quote occurs nowhere."""
        wanted = normalise(quote, self._matching)
        needle = squeeze(wanted).decode()
        index = offset = counted = 0
        line = 1
        found = self.squeezed.find(needle) if needle else -1
        while found >= 0:
            offset = self._skip(offset, found - index)
            index = found
            last = self._skip(offset, len(needle) - 1)
            if collapse(self._folded[offset : last + 1], self._matching) == wanted:
                start, end = self._unfolding.range(offset, last + 1)
                line += self._line_ends(counted, start)
                counted = start
                yield self._span(start, end, line)
            found = self.squeezed.find(needle, found + 1)

    def span(self, start: int, end: int) -> Span:
        """The span of a range of `text` that neither begins nor ends with white space."""
        return self._span(start, end, 1 + self._line_ends(0, start))

    def unsqueeze(self, start: int, end: int) -> tuple[int, int]:
        """The range of `text` that a range of `squeezed`, not empty, came from."""
        first = self._skip(0, start)
        return self._unfolding.range(first, self._skip(first, end - start - 1) + 1)

    @cached_property
    def _unfolding(self) -> Unfolding:
        return Unfolding(self.text, self._folded, self._matching)

    def _skip(self, offset: int, count: int) -> int:
        """Where the folded text goes on after `count` more characters that are not white space."""
        while True:
            if gap := _GAP.match(self._folded, offset):
                offset = gap.end()
            if not count:
                return offset
            stride = self._folded[offset : offset + count]
            offset += count
            count -= len(squeeze(stride).decode())

    def _span(self, start: int, end: int, line: int) -> Span:
        return Span(start, end, line, line + self._line_ends(start, end), self.text[start:end])

    def _line_ends(self, start: int, end: int) -> int:
        part = self.text[start:end]
        return part.count("\n") + (part.count("\r") - part.count("\r\n") if "\r" in part else 0)
