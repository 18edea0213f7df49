"""The words that a run is written in: a number, its unit, and a result."""

import re
from dataclasses import dataclass
from decimal import Decimal

from reviews.evidence.readers.numerals import (
    NUMERAL,
    in_ascii,
    with_comma,
    with_point,
    without_grouping,
)
from scoring.formats import InputError

ANSWERS = {"true": True, "yes": True, "false": False, "no": False}
FAILURES = (
    *("fail", "failed", "failure", "error", "errored", "timeout", "crash", "crashed", "segfault"),
    *("killed", "terminated", "aborted", "hang", "hung", "oom", "dnf", "✗", "✘", "❌"),
)
RESULTS = {
    **dict.fromkeys(("pass", "passed", "ok", "success", "succeeded", "✓", "✔", "✅"), True),
    **dict.fromkeys(FAILURES, False),
    **ANSWERS,
}
_SPELLINGS = {
    "ns": "nanosecond nanoseconds",
    "µs": "us μs microsecond microseconds",
    "ms": "msec millis millisecond milliseconds",
    "s": "sec secs second seconds",
    "min": "mins minute minutes",
    "h": "hr hrs hour hours",
    "bytes": "byte",
    "kb": "kilobytes",
    "mb": "megabytes",
    "gb": "gigabytes",
    "tokens": "token",
    "%": "percent",
    **dict.fromkeys(("kib", "mib", "gib"), ""),
}
UNITS: dict[str, str] = {}
for _unit, _others in _SPELLINGS.items():
    UNITS |= dict.fromkeys((_unit, *_others.split()), _unit)
MEASURE = re.compile(rf"{NUMERAL}(?P<unit>{'|'.join(UNITS)})?")

_BREAK = re.compile(r'[\s;"|]+|(?<!\d),|,(?![\d.+-])')
_FAILING = re.compile(
    r"\b(?:timed?[ _-]?out(?: after)?|out of memory|did not finish|segmentation fault)\b"
)
_SPACED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?: \d{3})+(?!\d)")
_LABEL = re.compile(r"(?i)\A\s*(?:(?:(?:run|trial|attempt) ?#?|#)\d+[.):]?|\d+[.):])\s+(?=\S)")
_SECONDS = r"(?P<seconds>\d{1,2}(?:[.,]\d{1,9})?)"
_DURATIONS = [
    re.compile(rf"(?<![\w.,:])(?:{spelling})(?![\w:.])")
    for spelling in (
        rf"(?:(?P<hours>\d{{1,4}}) ?h ?)?(?P<minutes>\d{{1,6}}) ?m(?:in)? ?{_SECONDS} ?s",
        # `1:30` could be hours and minutes, and `12:00:05` a time of day.
        rf"(?:00?:|(?=\d+:\d\d[.,]\d))(?P<minutes>\d{{1,4}}):{_SECONDS}",
    )
]


@dataclass(frozen=True)
class Row:
    """What one line says of its run."""

    line: int
    words: list[str]

    @property
    def measures(self) -> list[re.Match[str]]:
        return list(filter(None, map(MEASURE.fullmatch, self.words)))

    @property
    def results(self) -> set[bool]:
        return {RESULTS[word] for word in self.words if word in RESULTS}

    @property
    def strange(self) -> list[str]:
        """The words that are no part of a run."""
        return [w for w in self.words if not (w in RESULTS or w in UNITS or MEASURE.fullmatch(w))]

    @property
    def is_run(self) -> bool:
        return bool(self.measures or self.results) and not self.strange

    def error(self, cause: str) -> InputError:
        return InputError(f"line {self.line}: {cause}")


def plain(text: str) -> str:
    """Lower the case, and rewrite each failure as one word and each duration in seconds."""
    text = without_grouping(in_ascii(text).lower().replace("\ufe0f", ""))
    for duration in _DURATIONS:
        text = duration.sub(_in_seconds, text)
    return _FAILING.sub("failed", text)


def unlabelled(line: str) -> str:
    """Remove a label such as `3.` or `Run 3:`."""
    return _LABEL.sub("", line)


def words_of(text: str, *, one_number: bool = True) -> list[str]:
    """Split into words. With `one_number`, a space between digits may be a thousands mark."""
    text = plain(text)
    if one_number:
        text = _SPACED.sub(lambda found: found[0].replace(" ", ""), text)
    words: list[str] = []
    for word in filter(None, _BREAK.split(text)):
        measure = MEASURE.fullmatch(word)
        whole = measure and readings(measure) != (None, None)
        words += [word] if whole else filter(None, word.split(","))
    return words


def readings(measure: re.Match[str]) -> tuple[Decimal | None, Decimal | None]:
    """Read a number twice: with a point as its decimal mark, and with a comma."""
    return with_point(measure["digits"]), with_comma(measure["digits"])


def _in_seconds(found: re.Match[str]) -> str:
    minutes = 60 * int(found.groupdict().get("hours") or 0) + int(found["minutes"])
    return f"{60 * minutes + Decimal(found['seconds'].replace(',', '.'))}s"
