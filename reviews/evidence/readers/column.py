"""Runs from a column of numbers that someone typed, or pasted from a spreadsheet."""

import difflib
import re
from dataclasses import dataclass
from decimal import Decimal
from itertools import dropwhile
from typing import Any

from reviews.evidence.readers.numerals import NUMERAL, with_comma, with_point
from scoring.formats import InputError
from scoring.formats.schema import MAX_DIGITS, MAX_EXPONENT

MAX_CHARACTERS = 1_000_000

_ANSWERS = {"true": True, "yes": True, "false": False, "no": False}
_FAILURES = ("fail", "failed", "failure", "error", "timeout", "crash", "crashed", "✗", "✘")
_RESULTS = {
    **dict.fromkeys(("pass", "passed", "ok", "success", "✓", "✔"), True),
    **dict.fromkeys(_FAILURES, False),
    **_ANSWERS,
}
_UNITS = ("ns", "us", "µs", "ms", "s", "sec", "min", "h", "kb", "mb", "gb", "%")

_BREAK = re.compile(r'[\s;"|]+|(?<!\d),|,(?![\d.+-])')
_NUMERAL = re.compile(rf"{NUMERAL}(?P<unit>{'|'.join(_UNITS)})?")
# No-break spaces and apostrophes only ever group thousands.
_GROUPING = re.compile(r"(?<=\d)[\u00a0\u202f'’](?=\d{3}(?!\d))")


@dataclass(frozen=True)
class _Row:
    line: int
    words: list[str]

    @property
    def numerals(self) -> list[re.Match[str]]:
        return list(filter(None, map(_NUMERAL.fullmatch, self.words)))

    def error(self, cause: str) -> InputError:
        return InputError(f"line {self.line}: {cause}")


def read_column(text: str) -> list[dict[str, Any]]:
    """Read one run a line, or one line of runs, as `{"passed": bool, "value": Decimal}`.

    A run with no number has no `value`, and one with no result passed. Blank text has no runs.
    Raises `InputError`, naming the line, for anything that could be read in two ways.
    """
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"the column is longer than {MAX_CHARACTERS:,} characters")
    lines = enumerate(text.lstrip("\ufeff").splitlines(), start=1)
    rows = _below_header([_Row(n, words) for n, line in lines if (words := _words(line))])
    rows = _along_the_line(rows[0]) if len(rows) == 1 else _without_run_numbers(rows)
    _check_one_unit(rows)
    readings = [_readings(numeral) for row in rows for numeral in row.numerals]
    commas = any(point is None and comma is not None for point, comma in readings)
    points = any(comma is None and point is not None for point, comma in readings)
    return [_run(row, commas=commas, points=points) for row in rows]


def _words(line: str) -> list[str]:
    words: list[str] = []
    for word in filter(None, _BREAK.split(_GROUPING.sub("", line.lower().replace("−", "-")))):
        numeral = _NUMERAL.fullmatch(word)
        whole = numeral and _readings(numeral) != (None, None)
        words += [word] if whole else filter(None, word.split(","))
    return words


def _below_header(rows: list[_Row]) -> list[_Row]:
    body = list(dropwhile(_is_heading, rows))
    if rows and not body:
        raise rows[0].error("expected a number, pass or fail")
    # "Passed" alone above true and false names the column; it is not one more run.
    answers = {word for row in body[1:] for word in row.words}
    titled = body and body[0].words in (["passed"], ["pass"], ["failed"], ["fail"])
    if titled and answers and answers <= {*_ANSWERS, "0", "1"}:
        if not answers <= {*_ANSWERS}:
            raise body[0].error("write pass and fail under this heading, not 1 and 0")
        body = body[1:]
    if any(word in _ANSWERS for row in body for word in row.words):
        for heading in rows[: -len(body)]:
            if any(word in _FAILURES for word in heading.words):
                raise heading.error(
                    "under this heading, true could mean either; write pass or fail"
                )
    return body


def _is_heading(row: _Row) -> bool:
    if all(word in _RESULTS for word in row.words):
        return False
    # A mistyped first run must be reported, not dropped as if it were a heading.
    if len(row.words) == 1 and difflib.get_close_matches(row.words[0], _RESULTS, cutoff=0.75):
        return False
    return not any(re.match(r"\W*\d", word) for word in row.words)


def _along_the_line(row: _Row) -> list[_Row]:
    """Split the only line into runs. A result belongs to the number before it."""
    if len(row.words) == 1 and re.fullmatch(r"\d+(,[1-9]\d*)+", word := row.words[0]):
        raise row.error(
            f"{word[:40]!r} could be one number or several; write a decimal point and no "
            "thousands separator, or put a space after each comma"
        )
    if len(row.numerals) == 1:
        return [row]
    if row.numerals and row.words[0] in _RESULTS:
        raise row.error("put each run on a line of its own")
    runs: list[_Row] = []
    for word in row.words:
        if not runs or _NUMERAL.fullmatch(word) or runs[-1].words[-1] in _RESULTS:
            runs.append(_Row(row.line, []))
        runs[-1].words.append(word)
    return runs


def _without_run_numbers(rows: list[_Row]) -> list[_Row]:
    """Drop a first column that only counts the runs: 1, 2, 3."""
    counted = all(row.words[0] == str(n) for n, row in enumerate(rows, start=1))
    if counted and any(len(row.numerals) > 1 for row in rows):
        return [_Row(row.line, row.words[1:]) for row in rows if row.words[1:]]
    return rows


def _check_one_unit(rows: list[_Row]) -> None:
    first = None
    for row in rows:
        attached = [numeral["unit"] for numeral in row.numerals if numeral["unit"]]
        for unit in attached + [word for word in row.words if word in _UNITS]:
            first = first or unit
            if unit != first:
                raise row.error(
                    f"this run is in {unit} and an earlier one in {first}; use one unit"
                )


def _run(row: _Row, *, commas: bool, points: bool) -> dict[str, Any]:
    for word in row.words:
        if word not in _RESULTS and word not in _UNITS and not _NUMERAL.fullmatch(word):
            raise row.error(f"{word[:40]!r} is not a number, pass or fail")
    results = [_RESULTS[word] for word in row.words if word in _RESULTS]
    numerals = row.numerals
    if len(results) > 1 or len(numerals) > 1 or not (results or numerals):
        raise row.error("expected one run: a number, pass or fail, or a number and its result")
    run: dict[str, Any] = {"passed": all(results)}
    if numerals:
        run["value"] = _value(row, numerals[0], commas=commas, points=points)
    return run


def _value(row: _Row, numeral: re.Match[str], *, commas: bool, points: bool) -> Decimal:
    """`commas` and `points` say which decimal marks the column is seen to use elsewhere."""
    shown = repr(numeral[0][:40])
    point, comma = _readings(numeral)
    value = comma if point is None else point
    if value is None:
        raise row.error(f"{shown} is not a number")
    if comma is not None and comma != value:
        if "," in numeral[0] and commas and not points:
            value = comma
        elif "," in numeral[0] or commas:
            raise row.error(
                f"{shown} could be {max(value, comma)} or {min(value, comma)}; "
                "write decimal points and no thousands separators"
            )
    value = Decimal(f"{value:f}{numeral['exponent'] or ''}")
    if abs(value.adjusted()) > MAX_EXPONENT or len(value.as_tuple().digits) > MAX_DIGITS:
        raise row.error(f"{shown} is too large, too small or too long to be a measurement")
    return value


def _readings(numeral: re.Match[str]) -> tuple[Decimal | None, Decimal | None]:
    return with_point(numeral["digits"]), with_comma(numeral["digits"])
