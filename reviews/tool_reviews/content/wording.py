"""A review's rows in a person's words, for a comparison or a clash."""

import re
from typing import Any

from reviews.tool_reviews.content import Json
from scoring.scorecard import wording

_ENUMERATED = ("type", "kind", "outcome", "better", "target", "state")
_DONE = {True: "done", False: "not done", None: "not recorded"}


def word(key: str, value: Any) -> Any:
    """One value, which may be a code or a hash."""
    if not isinstance(value, str):
        return value
    if key in _ENUMERATED:
        return value.replace("_", " ")
    return value[:12] if re.fullmatch(r"[0-9a-f]{40,64}", value) else value


def sentence(row: Json) -> str | None:
    """A measurement's row on one line, or `None` for any other object."""
    if row.keys() & {"outcome", "observed"}:
        return _said(row.get("outcome", "untested").capitalize(), row.get("observed"))
    if "passed" in row:
        number = wording.figure(row["value"]) if row.get("value") is not None else None
        return _said("Passed" if row["passed"] else "Failed", number)
    if isinstance(row.get("with"), list) and "task" in row:
        ours, theirs = (tally(row.get(side, [])) for side in ("with", "without"))
        return f"{row['task']}: {ours} with the tool, {theirs} without"
    if row.keys() & {"with", "without"} and "task" in row:
        sides = f"{_DONE[row.get('with')]} with the tool, {_DONE[row.get('without')]} without"
        return "; ".join(
            filter(None, [f"{row['task']}: {sides}", row.get("alternative"), row.get("note")])
        )
    if "task" in row:
        return _said(row["task"], _DONE[row.get("done")])
    if row.get("kind") in wording.SAFETY_KINDS and "claim" not in row:
        return _said(wording.SAFETY_KINDS[row["kind"]], row.get("note"))
    return None


def tally(attempts: list[Any]) -> str:
    """One side's attempts at a task of a trial, such as `2 of 3`."""
    return f"{wording.figure(sum(attempts), 2)} of {len(attempts)}"


def _said(subject: str, detail: str | None) -> str:
    return f"{subject}: {detail}" if detail else subject
