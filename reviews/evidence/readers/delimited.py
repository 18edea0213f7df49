"""Finding the heading of a table that may have a title above it, and any usual delimiter."""

import csv
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice

from reviews.evidence.readers.words import plain

MAX_LINES_ABOVE = 50
MAX_LENGTH = 10_000
# A tab comes first and so wins a tie: under a lone heading, a comma is part of the cell.
DELIMITERS = "\t;,|"


@dataclass(frozen=True)
class Heading:
    """`delimiter` is empty above a single column, and a space for any white space."""

    line: int
    delimiter: str
    names: list[str]


def find_heading(
    lines: Iterable[str],
    *,
    delimiters: Callable[[str], Iterable[str]],
    rank: Callable[[Heading], tuple[int, ...]],
) -> Heading | None:
    """Split each line near the top by each of its `delimiters`, and return the highest ranked."""
    headings = []
    for number, line in enumerate(islice(lines, MAX_LINES_ABOVE + 1), start=1):
        for delimiter in delimiters(line):
            headings.append(Heading(number, delimiter, cells_of(line, delimiter)))
    return max(headings, key=rank, default=None)


def cells_of(line: str, delimiter: str) -> list[str]:
    if not delimiter:
        return [line.strip(' \t"')]
    if delimiter == " ":
        return plain(line).split()
    cells = next(csv.reader([line[:MAX_LENGTH]], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]
