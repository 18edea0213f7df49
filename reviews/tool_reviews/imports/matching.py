"""Recognising a review's rows in a file that is imported again, perhaps corrected."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from scoring.formats import jsontext

Row = TypeVar("Row")


def matched(
    new: Sequence[Row],
    old: Sequence[Row],
    keys: Iterable[Callable[[Row], object]],
    fits: Callable[[Row, Row], bool] = lambda old, new: True,
    already: Mapping[int, Row] | None = None,
) -> dict[int, Row]:
    """Map each new row's index to its old row, trying each key on the rows still unmatched.

    `already` holds the pairs that an earlier call found.
    """
    found = dict(already or {})
    for key in keys:
        taken = set(map(id, found.values()))
        spare = defaultdict(list)
        for row in old:
            if id(row) not in taken and (name := key(row)):
                spare[name].append(row)
        for index, row in enumerate(new):
            alike = [] if index in found else spare[key(row)]
            if (
                at := next((n for n, each in enumerate(alike) if fits(each, row)), None)
            ) is not None:
                found[index] = alike.pop(at)
    return found


def digest(value: Any) -> str:
    return jsontext.fingerprint(value)[:20]
