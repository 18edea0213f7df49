"""The heading above some runs: where it is, how its columns are separated, and what each holds."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Literal

from reviews.evidence.readers.delimited import (
    DELIMITERS,
    MAX_LENGTH,
    MAX_LINES_ABOVE,
    Heading,
    cells_of,
    find_heading,
)
from reviews.evidence.readers.words import FAILURES, UNITS, Row, plain, unlabelled, words_of

Role = Literal["exit", "failure", "unit", "aside", "value", "passed", "result", "number"]

# A name has the first role that any of its words has, so that "start time" is no value.
_ROLES: dict[Role, str] = {
    "exit": "exit exitcode returncode rc",
    "failure": " ".join((*FAILURES, "errors", "failures")),
    "unit": "unit units",
    "aside": "note notes comment name command date timestamp start started end user sys system"
    " parameter param",
    "value": " ".join(UNITS)
    + " value values time times timing timings duration durations elapsed real wall runtime"
    " latency speed throughput score scores accuracy memory size cost measurement measurements"
    " zeit dauer sekunden temps durée secondes tiempo duración segundos tempo czas время секунды"
    " 时间 耗时 時間 秒",
    "passed": "pass passed ok success succeeded successful",
    "result": "result results status outcome",
    "number": "run runs trial trials attempt iteration sample samples index id",
}
_NUMBER_SIGNS = ("#", "n", "no", "no.", "nr", "nr.", "№")
# In a row of units: a rate or the like, and what stands under a column that has none.
_OTHER_UNIT = re.compile(r"\w+/(?:s|sec|min|h|op|run)|pass/fail|yes/no|true/false|ops|rps|fps|hz")
_NO_UNIT = ("", "-", "–", "—", "n/a", "unit", "units", "count", "bool", "text", *_NUMBER_SIGNS)
_SOUNDS_FAILED = re.compile(rf"\b(?:{'|'.join(FAILURES)}|no|not|never|too|out)\b|n['’]t\b")


def names_one_number(name: str) -> bool:
    """Whether a lone heading says that a line is one number. "Run time" could head two."""
    roles = set(map(role_of, name.split()))
    return "value" in roles and "number" not in roles


def role_of(name: str) -> Role | None:
    if name.lower() in _NUMBER_SIGNS:
        return "number"
    words = set(re.findall(r"(?:[^\W\d_]|['’])+|%", plain(name)))
    return next((role for role, known in _ROLES.items() if words & set(known.split())), None)


def heading_of_runs(lines: Sequence[str]) -> Heading | None:
    """The line above the first run that names the most columns. Those above it are titles."""
    first = first_run(lines)
    if first is None:
        return None
    delimiters = partial(_delimiters, below=lines[first])
    return find_heading(lines[:first], delimiters=delimiters, rank=_likeness)


def find_units(lines: Sequence[str]) -> int | None:
    """The index of a row that only gives the units of the heading above it."""
    first = first_run(lines)
    filled = [index for index, line in enumerate(lines[: first or 0]) if words_of(line)]
    if first is None or len(filled) < 2:
        return None
    above, index = filled[-2:]
    heading = heading_of_runs([lines[above], lines[first]])
    if not (heading and any(map(role_of, heading.names))):
        return None
    cells = cells_of(lines[index], heading.delimiter or " ")
    units = [plain(cell).strip("[]() ") for cell in cells]
    units = [unit for unit in units if unit not in _NO_UNIT]
    # A dash alone under a heading is a run with no value.
    if not (units or heading.delimiter) or any(cells[len(heading.names) :]):
        return None
    return index if all(unit in UNITS or _OTHER_UNIT.fullmatch(unit) for unit in units) else None


def first_run(lines: Sequence[str]) -> int | None:
    """The index of the first line that holds a run, if one near the top does."""
    top = (unlabelled(line[:MAX_LENGTH]) for line in lines[: MAX_LINES_ABOVE + 2])
    return next((index for index, line in enumerate(top) if _holds_a_run(line)), None)


def _likeness(heading: Heading) -> tuple[int, ...]:
    """Known columns count first, then named ones, then having few unknown words."""
    known = sum(bool(role_of(name)) for name in heading.names)
    unknown = sum(not role_of(word) for word in " ".join(heading.names).split())
    return known, sum(map(bool, heading.names)), -unknown, heading.line


def _holds_a_run(line: str) -> bool:
    whole = Row(0, words_of(line))
    cells = [cell for cell in re.split(rf"[{DELIMITERS}]|  ", line) if cell.strip()]
    if (whole.is_run and not set(whole.words) & set(UNITS)) or re.match(r"\s*\d\S*\s+\d", line):
        return True
    rows = [Row(0, words_of(cell)) for cell in cells]
    roles = [role_of(cell) for cell in cells]
    if any(row.is_run and row.measures for row in rows):
        return True
    # "Passed" may be a result or a column's name, and the cells beside it tell which.
    return any(row.is_run for row in rows) and not ("value" in roles or all(roles))


def _delimiters(line: str, *, below: str) -> list[str]:
    """The delimiter with which a line could head the run `below`, or none."""
    splits = {each: cells_of(line, each) for each in DELIMITERS if each in below}
    if splits:
        delimiter = max(splits, key=lambda each: len(splits[each]))
        if len(splits[delimiter]) > 1:
            return [delimiter] if any(splits[delimiter]) else []
    names = cells_of(line, " ")
    is_spaced = all(map(role_of, names)) and len(set(map(role_of, names))) > 1
    if is_spaced and len(names) == len(cells_of(below, " ")) and names != ["run", "time"]:
        return [" "]
    # Alone on its line, any other word could be how someone wrote that a run went wrong.
    could_be_run = _SOUNDS_FAILED.search(plain(line)) or Row(0, words_of(line)).measures
    return [""] if role_of(line) and not could_be_run else []
