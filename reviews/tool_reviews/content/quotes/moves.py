"""Telling code that has moved from text that only repeats it, as a changelog or a comment may."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from scoring.findings.depth import is_implementation
from scoring.findings.evidence import Evidence, Passage
from scoring.findings.normalise import normalise
from scoring.findings.searchable import find_all, split_lines
from scoring.findings.sweep import sweep
from scoring.findings.tree import Tree
from scoring.findings.verify import Artifact, Citation

NEIGHBOURS = 3

_COMMENT = re.compile(r"(?:^|\s)(?:#|//|/\*|<!--|--\s)|^\s*[*;]\s")
_TEST = re.compile(r"(?i)(?:^|[/_.-])(?:tests?|specs?|fixtures?|testdata)[/_.-]")
_RECORD = re.compile(r"(?i)(?:^|/)\.?(?:change(?:s|log)|history|news|release)")


@dataclass(frozen=True)
class _Setting:
    """What surrounds a quote."""

    sort: tuple[object, ...]
    is_comment: bool
    neighbours: frozenset[str]

    @classmethod
    def of(cls, passage: Passage, tree: Tree) -> "_Setting":
        text = tree.text(passage.name) or ""
        span = passage.span
        name = passage.name
        is_code = is_implementation(name)
        lines = split_lines(text)
        above = [line for line in lines[: span.first_line - 1] if _tells(line)][-NEIGHBOURS:]
        below = [line for line in lines[span.last_line :] if _tells(line)][:NEIGHBOURS]
        kind = PurePosixPath(name).suffix.lower() if is_code else bool(_RECORD.search(name))
        return cls(
            (kind, bool(_TEST.search(name))),
            is_code and bool(_COMMENT.search(text[: span.start].rpartition("\n")[2])),
            frozenset(map(normalise, above + below)),
        )


class Moves:
    def __init__(self, citations: Sequence[Citation], before: Tree, after: Tree) -> None:
        self._citations = citations
        self._before = before
        self._after = after
        self._were = [
            found.passage if isinstance(found, Evidence) else None
            for found in Artifact(before, {}).check(citations, strict_lines=False)
        ]

    def settle(self, found: Sequence[Passage | None]) -> list[Passage | None]:
        """Where each quote really is, given where it was `found` in its own file."""
        held = [
            self._in_place(citation.quote, was, now) if was and now else now
            for citation, was, now in zip(self._citations, self._were, found, strict=True)
        ]
        lost = {i: was for i, was in enumerate(self._were) if was and not held[i]}
        quotes = [self._citations[index].quote for index in lost]
        occurrences = sweep(self._after, quotes).occurrences if lost else {}
        for (index, was), quote in zip(lost.items(), quotes, strict=True):
            copies = (Passage(each.path, False, each.span) for each in occurrences[quote])
            held[index] = next((copy for copy in copies if self._moved(quote, was, copy)), None)
        return held

    def _in_place(self, quote: str, was: Passage, now: Passage) -> Passage | None:
        """Find the quote in its own file. Code that is now only in a comment counts as gone."""
        if _Setting.of(was, self._before).is_comment:
            return now
        others = (
            Passage(now.name, False, s) for s in find_all(self._after.text(now.name) or "", quote)
        )
        return next((p for p in (now, *others) if not _Setting.of(p, self._after).is_comment), None)

    def _moved(self, quote: str, was: Passage, copy: Passage) -> bool:
        """Whether a copy is the moved code: new there, in a like file, with an old neighbour."""
        old, new = _Setting.of(was, self._before), _Setting.of(copy, self._after)
        return (
            (old.sort, old.is_comment) == (new.sort, new.is_comment)
            and (not old.neighbours or not old.neighbours.isdisjoint(new.neighbours))
            and not find_all(self._before.text(copy.name) or "", quote)
        )


def _tells(line: str) -> bool:
    """Whether a line is distinctive. A brace or an `else:` stands beside any code."""
    return sum(map(str.isalnum, line)) > 6
