"""Runs from lines that have no named columns, as people type them and shells print them."""

import re
from collections.abc import Sequence

from reviews.evidence.readers.words import ANSWERS, MEASURE, RESULTS, Row, unlabelled, words_of

_TIME = r"(\d[\d:.,hm]*?)s?"
# The wall-clock time, as bash, `time -p`, zsh, GNU time and BSD time print it.
_WALL_CLOCK = re.compile(
    rf"\s*real\s+{_TIME}\s*|.* cpu {_TIME} total\s*"
    rf"|\S+user \S+system {_TIME}elapsed .*|\s*{_TIME} real\s+\S+ user\s+\S+ sys\s*"
)
_OTHER_CLOCKS = re.compile(rf"\s*(?:user|sys)\s+{_TIME}\s*|\d+inputs\+\d+outputs .*")
_COUNTED = re.compile(r'[\s|"]*(\d{1,9})"?(?:[\s,;|]+(.*))?')
_THOUSANDS = re.compile(r"(?:^|[,;])\s*([1-9]\d?(?: \d{3})+(?:[.,]\d+)?)(?! ?\d)")


def wall_clock(lines: Sequence[str]) -> list[str] | None:
    """The lines with only the elapsed seconds left of what `time` printed, if it printed any."""
    found = list(map(_WALL_CLOCK.fullmatch, lines))
    if not any(found):
        return None
    return [
        f"{''.join(time.groups(''))} s" if time else "" if _OTHER_CLOCKS.fullmatch(line) else line
        for line, time in zip(lines, found, strict=True)
    ]


def read_lines(lines: Sequence[str], *, below: int, one_number: bool) -> list[Row]:
    """Read the runs under line `below`, or 0. `one_number` says that a line is one number."""
    numbered = enumerate(lines[below:], start=below + 1)
    texts = {number: unlabelled(text) for number, text in numbered if words_of(text)}
    rows = [Row(number, words_of(text)) for number, text in texts.items()]
    if len(rows) == 1:
        return _along_the_line(rows[0], texts[rows[0].line], one_number=one_number)
    if after_counts := _after_counts(texts):
        rows = _counted_or_not(rows, after_counts, one_number=one_number)
    return _without_result_heading(rows)


def _after_counts(texts: dict[int, str]) -> list[Row]:
    """The rest of each line, if the lines begin 1, 2, 3 or 0, 1, 2."""
    found = {line: match for line, text in texts.items() if (match := _COUNTED.fullmatch(text))}
    counts = [int(match[1]) for match in found.values()]
    from_zero = len(texts) > 2 and counts[:1] == [0]
    if counts != [n - from_zero for n in range(1, len(texts) + 1)]:
        return []
    return [Row(line, words_of(match[2] or "")) for line, match in found.items()]


def _counted_or_not(whole: list[Row], rests: list[Row], *, one_number: bool) -> list[Row]:
    if any(len(row.measures) > 1 for row in whole):
        return rests
    if one_number or not all(row.is_run for row in rests):
        return whole
    # Runs that took 1 and 2 and both failed are written so, and nobody numbers only failures.
    if all(row.words == ["fail"] for row in rests):
        return whole
    joined, apart = (
        ", ".join(" ".join(row.words).replace(",", ".")[:40] for row in rows[:3])
        for rows in (whole, rests)
    )
    raise whole[0].error(
        f"these runs could be {joined} or, if the first number only counts them, {apart}; "
        "put a heading above them, such as “seconds” or “run,seconds”"
    )


def _without_result_heading(rows: list[Row]) -> list[Row]:
    """Drop a lone "Passed" above true and false: it names the column, and is not a run."""
    answers = set[str]().union(*(row.words for row in rows[1:]))
    if not (answers and answers <= {*ANSWERS, "0", "1"} and len(rows[0].words) == 1):
        return rows
    if (word := rows[0].words[0]) not in RESULTS or word in ANSWERS:
        return rows
    if not answers <= {*ANSWERS}:
        raise rows[0].error("write pass and fail under this heading, not 1 and 0")
    if not RESULTS[word]:
        raise rows[0].error("under this heading, true could mean either; write pass or fail")
    return rows[1:]


def _along_the_line(row: Row, text: str, *, one_number: bool) -> list[Row]:
    """Split the only line into runs. A result belongs to the number before it."""
    if not (spaced := _THOUSANDS.search(text)):
        row = Row(row.line, words_of(text, one_number=False))
    elif not one_number:
        shown = spaced[1][:40]
        raise row.error(
            f"{shown!r} could be {shown.replace(' ', '')}, or the runs {shown.replace(' ', ', ')}; "
            "write no thousands separator, or put each run on a line of its own"
        )
    listed = len(row.words) == 1 and re.fullmatch(r"\d+(,[1-9]\d*)+", row.words[0])
    if listed and not (one_number and listed[0].count(",") == 1):
        raise row.error(
            f"{listed[0][:40]!r} could be one number or several; write a decimal point and no "
            "thousands separator, or put a space after each comma"
        )
    if len(row.measures) == 1:
        return [row]
    if row.measures and row.words[0] in RESULTS:
        raise row.error("put each run on a line of its own")
    runs: list[Row] = []
    for word in row.words:
        if not runs or MEASURE.fullmatch(word) or runs[-1].words[-1] in RESULTS:
            runs.append(Row(row.line, []))
        runs[-1].words.append(word)
    return runs
