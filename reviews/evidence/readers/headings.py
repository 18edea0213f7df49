"""The heading above some runs: where it is, how its columns are separated, and what each holds."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from reviews.evidence.readers.words import FAILURES, UNITS, Row, plain, unlabelled, words_of

MAX_LINES_ABOVE = 50
MAX_LENGTH = 10_000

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
_DELIMITERS = "\t;,|"
# In a row of units: a rate or the like, and what stands under a column that has none.
_OTHER_UNIT = re.compile(r"\w+/(?:s|sec|min|h|op|run)|pass/fail|yes/no|true/false|ops|rps|fps|hz")
_NO_UNIT = ("", "-", "–", "—", "n/a", "unit", "units", "count", "bool", "text", *_NUMBER_SIGNS)
_SOUNDS_FAILED = re.compile(rf"\b(?:{'|'.join(FAILURES)}|no|not|never|too|out)\b|n['’]t\b")


@dataclass(frozen=True)
class Heading:
    """`delimiter` is empty above a single column, and a space for any white space."""

    line: int
    delimiter: str
    names: list[str]

    @property
    def roles(self) -> list[Role | None]:
        return list(map(role_of, self.names))

    @property
    def names_one_number(self) -> bool:
        """Whether it says that a line is one number. "Run time" could head two."""
        roles = set(map(role_of, self.names[0].split()))
        return not self.delimiter and "value" in roles and "number" not in roles


def role_of(name: str) -> Role | None:
    if name.lower() in _NUMBER_SIGNS:
        return "number"
    words = set(re.findall(r"(?:[^\W\d_]|['’])+|%", plain(name)))
    return next((role for role, known in _ROLES.items() if words & set(known.split())), None)


def find_heading(lines: Sequence[str]) -> Heading | None:
    """The line above the first run that names the most columns. Those above it are titles."""
    first = first_run(lines)
    if first is None:
        return None
    above = enumerate(lines[:first], start=1)
    found = filter(None, (_heading(number, line, lines[first]) for number, line in above))
    return max(found, key=_likeness, default=None)


def find_units(lines: Sequence[str]) -> int | None:
    """The index of a row that only gives the units of the heading above it."""
    first = first_run(lines)
    filled = [index for index, line in enumerate(lines[: first or 0]) if words_of(line)]
    if first is None or len(filled) < 2:
        return None
    above, index = filled[-2:]
    heading = _heading(above + 1, lines[above], lines[first])
    if not (heading and any(heading.roles)):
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


def cells_of(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return plain(line).split()
    cells = next(csv.reader([line[:MAX_LENGTH]], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _likeness(heading: Heading) -> tuple[int, ...]:
    """Known columns count first, then named ones, then having few unknown words."""
    unknown = sum(not role_of(word) for name in heading.names for word in name.split())
    return sum(map(bool, heading.roles)), sum(map(bool, heading.names)), -unknown, heading.line


def _holds_a_run(line: str) -> bool:
    whole = Row(0, words_of(line))
    cells = [cell for cell in re.split(rf"[{_DELIMITERS}]|  ", line) if cell.strip()]
    if (whole.is_run and not set(whole.words) & set(UNITS)) or re.match(r"\s*\d\S*\s+\d", line):
        return True
    rows, roles = [Row(0, words_of(cell)) for cell in cells], list(map(role_of, cells))
    if any(row.is_run and row.measures for row in rows):
        return True
    # "Passed" may be a result or a column's name, and the cells beside it tell which.
    return any(row.is_run for row in rows) and not ("value" in roles or all(roles))


def _heading(number: int, line: str, below: str) -> Heading | None:
    delimiter = max(_DELIMITERS, key=lambda each: len(cells_of(line, each)) * (each in below))
    if delimiter in below and len(names := cells_of(line, delimiter)) > 1:
        return Heading(number, delimiter, names) if any(names) else None
    names = cells_of(line, " ")
    is_spaced = all(map(role_of, names)) and len(set(map(role_of, names))) > 1
    if is_spaced and len(names) == len(cells_of(below, " ")) and names != ["run", "time"]:
        return Heading(number, " ", names)
    # Alone on its line, any other word could be how someone wrote that a run went wrong.
    could_be_run = _SOUNDS_FAILED.search(plain(line)) or Row(0, words_of(line)).measures
    return Heading(number, "", [line.strip(' \t"')]) if role_of(line) and not could_be_run else None
