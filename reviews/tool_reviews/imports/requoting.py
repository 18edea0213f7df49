"""Recognising a finding whose quote a corrected file has made shorter, longer or shifted."""

from functools import cache

from reviews.tool_reviews.content import Json
from scoring.findings.locators import Locator, composed, locate, parse_locator
from scoring.findings.normalise import normalise
from scoring.findings.searchable import find_all
from scoring.findings.tree import Tree

# Fewer characters than this end one quote and start another by chance.
SHORTEST_OVERLAP = 8


class Requoting:
    """Compares findings by where their quotes are in a snapshot, if the review has one."""

    def __init__(self, tree: Tree | None) -> None:
        self._tree = tree
        self._find = cache(self._search)

    def file_of(self, row: Json) -> str:
        stated = row.get("path") or ""
        found = locate(stated, self._tree)[1] if self._tree else None
        return composed(found or parse_locator(stated).name)

    def is_same(self, old: Json, new: Json) -> bool:
        """Whether two findings of one file are one defect, quoted in two ways."""
        same_title = old.get("title") == new.get("title")
        if not (same_title or old.get("type") == new.get("type")):
            return False
        old_lines, new_lines = self._lines(old), self._lines(new)
        if old_lines and new_lines:
            if old_lines.isdisjoint(new_lines):
                return False
            if same_title:
                return True
        return _overlap(normalise(old.get("quote") or ""), normalise(new.get("quote") or ""))

    def places(self, row: Json) -> list[Json]:
        """A finding's quote with each place that it is at, or else with the one that it states."""
        stated = row.get("path") or ""
        quote = row.get("quote") or ""
        found = [str(Locator(self.file_of(row), lines)) for lines in self._find(stated, quote)]
        return [{"path": path, "quote": quote} for path in found or [stated]]

    def _lines(self, row: Json) -> set[int]:
        lines: set[int] = set()
        for first, last in self._find(row.get("path") or "", row.get("quote") or ""):
            lines.update(range(first, last + 1))
        return lines

    def _search(self, path: str, quote: str) -> list[tuple[int, int]]:
        """The first and last line of each occurrence, or of those at the stated lines if any is."""
        if not (self._tree and normalise(quote)):
            return []
        name = locate(path, self._tree)[1]
        text = self._tree.text(name) if name else None
        spans = [(span.first_line, span.last_line) for span in find_all(text or "", quote)]
        if stated := parse_locator(path).lines:
            there = [span for span in spans if span[0] <= stated[1] and stated[0] <= span[1]]
            spans = there or spans
        return list(dict.fromkeys(spans))


def _overlap(one: str, other: str) -> bool:
    """Whether one text holds the other, or ends as the other starts."""
    if not (one and other):
        return False
    return one in other or other in one or _runs_into(one, other) or _runs_into(other, one)


def _runs_into(first: str, second: str) -> bool:
    lengths = range(SHORTEST_OVERLAP, min(len(first), len(second)))
    return any(first.endswith(second[:length]) for length in lengths)
