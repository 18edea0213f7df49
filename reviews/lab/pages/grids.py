"""A trial's attempts, by task and by side."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from reviews.lab.engine.trials.recordings import Attempt


class Row(NamedTuple):
    task: str
    sides: tuple[list[Attempt], list[Attempt]]
    """With the tool, and without it."""


def grid(tasks: Sequence[str], attempts: Iterable[Attempt]) -> list[Row]:
    """While a trial runs, its tasks go by number."""
    rows: dict[int, Row] = {}
    for attempt in sorted(attempts, key=lambda each: (each.task, each.repeat)):
        task = tasks[attempt.task - 1] if tasks else f"Task {attempt.task}"
        row = rows.setdefault(attempt.task, Row(task, ([], [])))
        row.sides[attempt.side == "without"].append(attempt)
    return list(rows.values())
