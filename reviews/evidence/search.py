"""Plain text search of a tree, for a person who is browsing it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from scoring.findings.searchable import split_lines
from scoring.findings.sweep import texts
from scoring.findings.tree import Tree

MAX_LINE_SHOWN = 240


@dataclass(frozen=True)
class Hit:
    """`text` is the line, or the part of a long line that is around the match."""

    path: str
    line: int
    text: str


@dataclass(frozen=True)
class Results:
    """`more` says that the search stopped at its limit with matches to spare."""

    hits: tuple[Hit, ...]
    more: bool


def search(tree: Tree, query: str, *, limit: int = 200) -> Results:
    """The first lines that contain `query` in any letter case, in order of path and line."""
    query = query.strip()
    hits = tuple(islice(_hits(tree, query), limit + 1)) if query else ()
    return Results(hits[:limit], more=len(hits) > limit)


def _hits(tree: Tree, query: str) -> Iterator[Hit]:
    wanted = query.casefold()
    for path, text in texts(tree):
        if wanted in text.casefold():
            for number, line in enumerate(split_lines(text), start=1):
                if wanted in line.casefold():
                    yield Hit(path, number, _excerpt(line, query))


def _excerpt(line: str, query: str) -> str:
    if len(line) <= MAX_LINE_SHOWN:
        return line
    found = re.search(re.escape(query), line, re.IGNORECASE)
    start = max(found.start() - MAX_LINE_SHOWN // 4, 0) if found else 0
    end = start + MAX_LINE_SHOWN
    return f"{'…' if start else ''}{line[start:end]}{'…' if end < len(line) else ''}"
