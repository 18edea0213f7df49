"""Columns side by side: what they have in common, where they differ, and the rows to show."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import get_text_list

from reviews.roundups.pages.columns import GROUPS, Column, Shown
from reviews.tool_reviews.content import Json
from scoring.formats import InputError
from scoring.scorecard.beyond import Weights, reweighed
from scoring.scorecard.wording import SUBSCORES

MOST_WEIGHT = 10

_HEADING = '<tr class="group"><th scope="rowgroup" colspan="{}"><span>{}</span></th></tr>'
_UNTRIED = ("", '<td><span class="none">Not tried</span></td>')
_DIFFERING = {
    "category": "These reviews are of different categories, so they may not do the same job.",
    "weights": "These reviews were scored with different weights. “Like for like” evens them.",
    "packet": "These reviews ran different packets, or different versions of one. Tasks are "
    "compared only on the same version.",
}


def weights_in(params: Mapping[str, object]) -> Weights | None:
    """A reader's own, from `w.safety=3`."""
    given = {k[2:]: text for k, v in params.items() if k[:2] == "w." and (text := str(v).strip())}
    for key, text in given.items():
        if key not in SUBSCORES:
            raise InputError(f"w.{key[:40]}: the sub-scores are {', '.join(SUBSCORES)}")
        if not re.fullmatch(r"[0-9]{1,2}(\.[0-9]{1,3})?", text) or Decimal(text) > MOST_WEIGHT:
            raise InputError(f"w.{key}: should be a number from 0 to {MOST_WEIGHT}")
    return {key: Decimal(given.get(key, 1)) for key in SUBSCORES} if given else None


@dataclass
class Task:
    wording: str
    packet: str | None
    cells: dict[str, tuple[bool, str]]


@dataclass
class Table:
    columns: Sequence[Column]
    weights: Weights | None = None

    @cached_property
    def common(self) -> list[str]:
        measured = [column["score"]["subscores"] for column in self.columns]
        return [key for key in SUBSCORES if all(each[key] is not None for each in measured)]

    @cached_property
    def notes(self) -> list[str]:
        differ = {
            "category": {column["category"].lower() for column in self.columns},
            "weights": {column["weights"] for column in self.columns},
            "packet": self._packets,
        }
        return [note for key, note in _DIFFERING.items() if len(differ[key]) > 1]

    @cached_property
    def tasks(self) -> list[Task]:
        """Matched by their wording, and kept apart by version where the lab ran several."""
        found: dict[tuple[str | None, str], Task] = {}
        for column in self.columns:
            packet = column["packet"] if len(self._packets) > 1 else None
            for wording, done, html in column["tasks"]:
                key = packet, " ".join(wording.casefold().split()).rstrip(".")
                found.setdefault(key, Task(wording, packet, {})).cells[column["slug"]] = done, html
        return list(found.values())

    def data(self) -> Json:
        alike, slugs = dict.fromkeys(self.common, 1), [each["slug"] for each in self.columns]
        reviews = [
            column["score"]
            | {"title": column["title"], "url": column["url"]}
            | {"range": column["range"], "ab": column["ab"]}
            | {"like_for_like": _under(column, alike), "yours": _under(column, self.weights)}
            for column in self.columns
        ]
        tasks = [
            {"task": task.wording, "done": {s: task.cells.get(s, [None])[0] for s in slugs}}
            | ({"packet": task.packet} if task.packet else {})
            for task in self.tasks
        ]
        return {"reviews": reviews, "common": self.common, "tasks": tasks, "notes": self.notes}

    def body(self) -> SafeString:
        """Joined here, since a template would take longer than the rest of the request."""
        groups = {name: list(self._rows(rows)) for name, rows in GROUPS.items()}
        tasks = [self._task(task) for task in self.tasks]
        tested = groups.pop("What was tested")
        groups = {"": list(self._scores()), **groups, "Tasks": tasks, "What was tested": tested}
        span = len(self.columns) + 1
        return mark_safe(
            "".join(
                f"<tbody>{_HEADING.format(span, name) * bool(name)}{''.join(rows)}</tbody>"
                for name, rows in groups.items()
                if rows
            )
        )

    @cached_property
    def _packets(self) -> set[str]:
        return {column["packet"] for column in self.columns if column["packet"]}

    def _rows(self, rows: Mapping[str, str]) -> Iterator[str]:
        for key, label in rows.items():
            yield _row(label, [column["cells"][key] for column in self.columns])

    def _scores(self) -> Iterator[str]:
        yield from self._rows({"grade": "Rocky Score"})
        names = [SUBSCORES[key].lower() for key in self.common]
        shared = (
            "all six sub-scores" if len(names) == len(SUBSCORES) else get_text_list(names, "and")
        )
        said = f"Equal weights for {shared}" if names else "No sub-score was measured for all"
        others: list[tuple[str, str, Weights]] = [
            ("Like for like", said, dict.fromkeys(self.common, 1))
        ]
        if self.weights:
            others.append(("By your weights", "Of what each has measured", self.weights))
        for label, how, weights in others:
            values = (_under(column, weights) for column in self.columns)
            shown = ("–" if value is None else f"<b>{value}</b>" for value in values)
            cells = [(each, f"<td>{each}</td>") for each in shown]
            yield _row(f"{label} <small>{how}. Not a Rocky Score.</small>", cells)

    def _task(self, task: Task) -> str:
        label = format_html("{}", task.wording)
        if task.packet:
            label += format_html(" <small>Packet version {}</small>", task.packet[:7])
        found = (task.cells.get(column["slug"]) for column in self.columns)
        return _row(label, [(str(each[0]), each[1]) if each else _UNTRIED for each in found])


def _under(column: Column, weights: Weights | None) -> int | None:
    if not weights or column["score"]["score"] is None:
        return None
    return reweighed(column["score"]["subscores"], weights, unsafe=column["unsafe"])


def _row(label: str, cells: Sequence[Shown]) -> str:
    agree = ' class="agreed"' * (len(cells) > 1 and len({value for value, _ in cells}) == 1)
    html = "".join(html for _, html in cells)
    return f'<tr{agree}><th scope="row"><span>{label}</span></th>{html}</tr>'
