"""Where the headings and the blocks of a reStructuredText file are. Lines count from 0."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

UNDERLINE = re.compile(r"([=\-~^\"'`#*+])\1{2,}\s*")

_CODE = re.compile(r"\.\. (?:code-block|code|sourcecode)::\s*(\S*)")
_OPTION = re.compile(r"\s*(:[\w-]+:.*)?")


class Block(NamedTuple):
    """Lines that are not running text. Any code in them starts at `code`, and has a `language`."""

    start: int
    end: int
    code: int | None = None
    language: str = ""


def blocks(lines: Sequence[str]) -> Iterator[Block]:
    """Find directives, comments, literal blocks and sessions, and code nested in a directive."""
    at = outer_end = 0
    while at < len(lines):
        start = at
        at += 1
        line = lines[start].strip()
        is_markup = line.partition(" ")[0] == ".."
        directive = _CODE.match(line)
        if is_markup and not directive:
            if start >= outer_end:
                outer_end = _first(lines, at, _indent(lines[start]))
                yield Block(start, outer_end)
        elif directive or line.endswith("::"):
            end = _first(lines, at, _indent(lines[start]))
            code = next((n for n in range(at, end) if not _OPTION.fullmatch(lines[n])), end)
            yield Block(start if directive else at, end, code, directive[1] if directive else "")
            at = end
        elif line.startswith(">>>"):
            at = next((n for n in range(at, len(lines)) if not lines[n].strip()), len(lines))
            yield Block(start, at, start)


def _first(lines: Sequence[str], start: int, indent: int) -> int:
    """The first line with text that is indented no further than this."""
    outside = (
        n for n in range(start, len(lines)) if _indent(lines[n]) <= indent and lines[n].strip()
    )
    return next(outside, len(lines))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
