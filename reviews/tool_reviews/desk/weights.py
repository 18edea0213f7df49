"""The form for a new version of the weights, and the reviews that those in force would move."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from reviews.evidence.readers.numerals import read_number
from reviews.models import Review
from reviews.publishing.desk.fields import Lines, Number, Text
from reviews.publishing.desk.http import Request, page
from reviews.tool_reviews.verbs import weights
from scoring.formats import InputError
from scoring.models import WeightSet
from scoring.scorecard.rules import InstallFriction, Weights, WeightTable
from scoring.scorecard.wording import SUBSCORES, figure

SPARE_CATEGORIES = 2
REWEIGHED_AT_ONCE = 500


class Tasks(Lines):
    def parse(self, text: str) -> list[Any]:
        return list(map(_task, super().parse(text)))

    def spell(self, value: Any) -> str:
        return "\n".join(f"{figure(task.points)} {task.task}" for task in value)


class WeightsForm(forms.Form):
    replaces = forms.IntegerField(widget=forms.HiddenInput, min_value=0)
    note = forms.CharField(label="What changed, and why", max_length=300)

    def __init__(self, data: Any, current: WeightSet) -> None:
        super().__init__(data, initial={"replaces": current.version}, label_suffix="")
        table = current.table
        self.defaults = self._add("default", _numbers(SUBSCORES), dict(table.default))
        self.deductions = self._add("install", _numbers(_FRICTION), dict(current.friction))
        for each in (*self.defaults, *self.deductions):
            each.field.required = True
        self.categories = []
        for index, name in enumerate([*table.category_names, *[""] * SPARE_CATEGORIES]):
            packet = Tasks("Packet", rows=3, placeholder="10 Finds the planted secret")
            fields = {"name": Text("Category"), **_numbers(SUBSCORES), "packet": packet}
            shown = {"name": name, "packet": table.packets.get(name)}
            shown |= table.categories.get(name, Weights()).data()
            self.categories.append(self._add(str(index), fields, shown))

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        table = {"default": self._take(self.defaults), "categories": {}, "packets": {}}
        try:
            for values in filter(None, map(self._take, self.categories)):
                if not (name := values.pop("name", "").lower()) or name in table["categories"]:
                    raise InputError(_UNNAMED)
                table["categories"][name] = values
                if packet := values.pop("packet", None):
                    table["packets"][name] = packet
            friction = InstallFriction.read(self._take(self.deductions), name="Install")
            read = {"table": WeightTable.read(table, name="Weights"), "friction": friction}
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
        return self.cleaned_data | read

    def _add(self, prefix: str, fields: Mapping[str, Text], shown: Any) -> list[forms.BoundField]:
        for key, field in fields.items():
            self.fields[f"{prefix}-{key}"] = field
            field.initial = shown.get(key)
        return [self[f"{prefix}-{key}"] for key in fields]

    def _take(self, fields: list[forms.BoundField]) -> dict[str, Any]:
        values = {each.name.partition("-")[2]: self.cleaned_data.pop(each.name) for each in fields}
        return {key: value for key, value in values.items() if value is not None}


def _numbers(labels: Mapping[str, str]) -> dict[str, Text]:
    return {key: Number(label) for key, label in labels.items()}


_UNNAMED = "Give each category a name of its own, or empty all of its fields."
_FRICTION = {
    "manual_fix": "Each manual fix",
    "fails_as_written": "Fails as written",
    "per_block": "Each block of time",
    "block_minutes": "Minutes in a block",
    "free_minutes": "Free minutes",
    "undeclared_accounts": "Undeclared accounts",
}


def _task(line: str) -> dict[str, Any]:
    with suppress(InputError, ValueError):
        points, task = line.split(maxsplit=1)
        return {"task": task.strip(), "points": read_number(points)}
    raise InputError(f"Packet: start “{line.strip()[:60]}” with the points that it is worth.")


@page()
def reweighting(request: Request) -> HttpResponse:
    published = Review.objects.filter(live__approval__isnull=False).order_by("-pk")
    batches = Paginator(published.select_related("live__approval__revision"), REWEIGHED_AT_ONCE)
    batch = batches.get_page(request.GET.get("page"))
    context = {
        "page": batch,
        "moves": list(weights.moves(list(batch))),
        "waiting": list(weights.signed_on_old_weights()),
    }
    return render(request, "tool_reviews/desk/reweighting.html", context)
