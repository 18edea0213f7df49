"""Finding the check or instruction that a form shows, in a list that may have changed since.

A row has no id, and its position changes when one above it is removed. So it is known by what
it holds.
"""

from typing import Any

from reviews.lab.engine.formats import ROW_FORMS

Row = dict[str, Any]


def is_a_row(keys: list[str]) -> bool:
    return len(keys) == 2 and keys[0] in ROW_FORMS and keys[1].isdecimal()


def find(rows: list[Row], seen: Row, position: int) -> int | None:
    """Where the row that was seen at this position is now, if it is unchanged."""
    if position < len(rows) and rows[position] == seen:
        return position
    return rows.index(seen) if seen in rows else None


def was_edited(name: str, rows: list[Row], seen: Row, position: int, rows_seen: int | None) -> bool:
    """Whether the row at this position is the one that was seen there, with someone's changes."""
    if len(rows) != rows_seen or position >= len(rows):
        return False
    row = rows[position]
    if "claim" in seen:
        return bool(row.get("claim") == seen["claim"])
    keys = (ROW_FORMS[name].title_key, "run")
    return any(key in seen and row.get(key) == seen[key] for key in keys)
