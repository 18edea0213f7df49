"""Runs from a column or a table that someone typed, pasted or saved from a spreadsheet."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from reviews.evidence.readers.headings import (
    find_units,
    first_run,
    heading_of_runs,
    names_one_number,
)
from reviews.evidence.readers.lines import read_lines, wall_clock
from reviews.evidence.readers.numerals import in_ascii
from reviews.evidence.readers.table import read_table
from reviews.evidence.readers.words import UNITS, Row, readings, words_of
from scoring.findings.searchable import split_lines
from scoring.formats import InputError
from scoring.formats.schema import MAX_DIGITS, MAX_EXPONENT
from scoring.scorecard.fields import MAX_VALUES

MAX_CHARACTERS = 1_000_000

# A code fence, Excel's note of its separator, or the rule under a Markdown table's heading.
_DECORATION = re.compile(r"\s*```\w*\s*|sep=.|(?=.*---)[\s|:+-]+")


@dataclass(frozen=True)
class Column:
    """Each run is `{"passed": bool, "value": Decimal}`. `warnings` say what was not read as one."""

    runs: list[dict[str, Any]]
    warnings: tuple[str, ...]


def read_column(text: str) -> list[dict[str, Any]]:
    return read_runs(text).runs


def read_runs(text: str) -> Column:
    """Read one run a line, or one line of runs.

    A run with no number has no `value`, and one with no result passed. Blank text has no runs.
    Raises `InputError`, naming the line, for anything that could be read in two ways.
    """
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the column is longer than {MAX_CHARACTERS:,} characters")
    rows, warnings = _rows(_lines(text))
    if len(rows) > MAX_VALUES:
        raise InputError(f"a review holds at most {MAX_VALUES:,} runs, not {len(rows):,}")
    _check_one_unit(rows)
    both: list[tuple[Decimal | None, Decimal | None]] = []
    for row in rows:
        both.extend(map(readings, row.measures))
    commas = any(point is None and comma is not None for point, comma in both)
    points = any(comma is None and point is not None for point, comma in both)
    return Column([_run(row, commas=commas, points=points) for row in rows], tuple(warnings))


def has_runs(text: str) -> bool:
    """Whether a text is meant as runs, be they readable or not."""
    lines = _lines(text[:MAX_CHARACTERS])
    return first_run(wall_clock(lines) or lines) is not None


def _lines(text: str) -> list[str]:
    lines = split_lines(in_ascii(text).lstrip("\ufeff"))
    return ["" if _DECORATION.fullmatch(line) else line for line in lines]


def _rows(lines: list[str]) -> tuple[list[Row], list[str]]:
    warnings = []
    if timed := wall_clock(lines):
        warnings.append("Of what `time` printed, only the elapsed time was read, in seconds.")
    lines = timed or lines
    if (units := find_units(lines)) is not None:
        warnings.append(f"Line {units + 1} was taken for the units of the heading above it.")
        lines = [*lines[:units], "", *lines[units + 1 :]]
    if not (heading := heading_of_runs(lines)):
        return read_lines(lines, below=0, one_number=bool(timed)), warnings
    if any(map(words_of, lines[: heading.line - 1])):
        warnings.append(f"What is above the heading on line {heading.line} was taken for a title.")
    if not heading.delimiter:
        warnings.append(f"Line {heading.line} was taken for a heading: {heading.names[0][:80]!r}.")
        one_number = names_one_number(heading.names[0])
        return read_lines(lines, below=heading.line, one_number=one_number), warnings
    rows, unread = read_table(lines, heading)
    if unread:
        warnings.append(f"These columns were not read: {', '.join(map(repr, unread))}.")
    return rows, warnings


def _check_one_unit(rows: list[Row]) -> None:
    first = None
    for row in rows:
        spelled = [*(measure["unit"] for measure in row.measures), *row.words]
        for unit in (UNITS[word] for word in spelled if word in UNITS):
            first = first or unit
            if unit != first:
                raise row.error(
                    f"this run is in {unit} and an earlier one in {first}; use one unit"
                )


def _run(row: Row, *, commas: bool, points: bool) -> dict[str, Any]:
    if row.strange:
        raise row.error(
            f"{row.strange[0][:40]!r} is not a number, pass or fail. "
            "Write “fail” for a run that went wrong, and head a column “seconds” or “value”"
        )
    if len(row.results) > 1 or len(row.measures) > 1 or not row.is_run:
        raise row.error("expected a number, pass or fail, or one number and its result")
    run: dict[str, Any] = {"passed": all(row.results)}
    if row.measures:
        run["value"] = _value(row, row.measures[0], commas=commas, points=points)
    return run


def _value(row: Row, measure: re.Match[str], *, commas: bool, points: bool) -> Decimal:
    """Read a run's number. `commas` and `points` are the decimal marks seen in the column."""
    shown = repr(measure[0][:40])
    point, comma = readings(measure)
    value = comma if point is None else point
    if value is None:
        raise row.error(f"{shown} is not a number")
    if comma is not None and comma != value:
        if "," in measure[0] and commas and not points:
            value = comma
        elif "," in measure[0] or commas:
            raise row.error(
                f"{shown} could be {max(value, comma)} or {min(value, comma)}; "
                "write decimal points and no thousands separators"
            )
    value = Decimal(f"{value:f}{measure['exponent'] or ''}")
    if abs(value.adjusted()) > MAX_EXPONENT or len(value.as_tuple().digits) > MAX_DIGITS:
        raise row.error(f"{shown} is too large, too small or too long to be a measurement")
    return value
