"""Runs from the rows under a heading that names several columns."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reviews.evidence.readers.delimited import Heading, cells_of
from reviews.evidence.readers.headings import Role, role_of
from reviews.evidence.readers.summaries import why_not_runs
from reviews.evidence.readers.words import ANSWERS, Row, words_of
from scoring.formats import InputError

MAX_CELLS = 1_000_000

_SUMMARY = re.compile(r"(?i)(total|sum|mean|average|avg|median|min|max|std ?dev|stdev|std):?")
_NO_VALUE = ("-", "–", "—", "n/a", "na", "nan", "null", "none")


@dataclass(frozen=True)
class _Column:
    name: str
    role: Role | None
    cells: list[Row]

    @property
    def words(self) -> set[str]:
        return set().union(*(cell.words for cell in self.cells))

    @property
    def has_numbers(self) -> bool:
        return any(cell.is_run and cell.measures for cell in self.cells)

    @property
    def has_results(self) -> bool:
        return any(cell.is_run and cell.results for cell in self.cells)

    @property
    def counts(self) -> bool:
        """Whether it only numbers the runs."""
        found = [cell.words for cell in self.cells]
        counting = ([[str(start + n)] for n in range(len(found))] for start in (0, 1))
        return self.role == "number" or (self.role is None and found in counting)


def read_table(lines: Sequence[str], heading: Heading) -> tuple[list[Row], list[str]]:
    """What each row says of its run, and the names of the columns that are no part of one."""
    if len(heading.names) * sum(map(bool, lines)) > MAX_CELLS:
        raise InputError(f"the table has more than {MAX_CELLS:,} cells")
    records = list(_records(lines, heading))
    columns = []
    cells_under = {}
    for at, name in enumerate(heading.names):
        cells_under[name] = [cells[at] for _, cells in records]
        column = _Column(
            name, role_of(name), [Row(line, words_of(cells[at])) for line, cells in records]
        )
        if column.words:
            columns.append(column)
    has_values = any(column.has_numbers and not column.counts for column in columns)
    if has_values and (cause := why_not_runs(cells_under)):
        raise InputError(f"line {heading.line}: {cause}")
    values = _value_column(columns, heading)
    others = [column for column in columns if column not in values]
    results = _result_columns(others, heading)
    units = [column for column in others if column.role == "unit" and values]
    unread = [column.name for column in others if not (column in results + units or column.counts)]
    if not results and (not values or (values[0].role is None and unread)):
        raise InputError(f"line {heading.line}: head the column of runs “value”, or “passed”")
    rows = []
    for at, (line, _) in enumerate(records):
        words = []
        for column in values + units:
            words += [word for word in column.cells[at].words if word not in _NO_VALUE]
        for column in results:
            words += _result(column, column.cells[at])
        rows.append(Row(line, words))
    return rows, unread


def _records(lines: Sequence[str], heading: Heading) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold something, each as wide as the heading."""
    width = max(at for at, name in enumerate(heading.names, start=1) if name)
    for line, cells in _split(lines, heading):
        if any(cells[width:]):
            raise InputError(
                f"line {line}: there are more cells than the heading has; "
                f"write decimal points, or quotation marks around a {heading.delimiter!r}"
            )
        first = next(filter(None, cells), "")
        if _SUMMARY.fullmatch(first):
            raise InputError(f"line {line}: {first!r} is a summary and no run; remove the line")
        if any(cells) and cells != heading.names:
            yield line, cells + [""] * (len(heading.names) - len(cells))


def _split(lines: Sequence[str], heading: Heading) -> Iterator[tuple[int, list[str]]]:
    body = lines[heading.line :]
    line = heading.line + 1
    if heading.delimiter == " ":
        yield from enumerate((cells_of(text, " ") for text in body), start=line)
        return
    ended = (f"{text}\n" for text in body)
    reader = csv.reader(ended, delimiter=heading.delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = heading.line + reader.line_num + 1
    except csv.Error:
        raise InputError(f"line {line}: a quoted cell is not closed, or is too long") from None


def _value_column(columns: list[_Column], heading: Heading) -> list[_Column]:
    """The one column that holds the runs' numbers, or none."""
    numeric = [column for column in columns if column.has_numbers]
    found = (
        [column for column in numeric if column.name.lower() == "value"]
        or [column for column in numeric if column.role == "value"]
        # With nothing to read in it, it is still the column that an error should point to.
        or [column for column in columns if column.role == "value"][:1]
        or [column for column in numeric if column.name.lower() in ("result", "results")]
        or [column for column in numeric if column.role is None and not column.counts]
    )
    if found[1:]:
        raise InputError(
            f"line {heading.line}: the runs could be those under {found[0].name[:40]!r} or under "
            f"{found[1].name[:40]!r}; keep one column, or head it “value”"
        )
    return found


def _result_columns(columns: list[_Column], heading: Heading) -> list[_Column]:
    if named := [column for column in columns if column.role in ("passed", "result", "exit")]:
        return named
    # With none named, a failure that is noted in another column must not pass unseen.
    found = [column for column in columns if column.role == "failure" or column.has_results]
    for column in found:
        if not column.words.isdisjoint(ANSWERS):
            raise InputError(
                f"line {heading.line}: under this heading, true could mean either; "
                f"write pass or fail under {column.name[:40]!r}, or head it “passed”"
            )
    return found


def _result(column: _Column, cell: Row) -> list[str]:
    match column.role, cell.words:
        case "exit", [code] if re.fullmatch(r"-?\d+", code):
            return ["pass" if code == "0" else "fail"]
        case "passed", ["1" | "y" | "0" | "n" as mark]:
            return ["pass" if mark in "1y" else "fail"]
    if cell.measures:
        raise cell.error(f"write pass or fail under {column.name[:40]!r}, not a number")
    return cell.words
