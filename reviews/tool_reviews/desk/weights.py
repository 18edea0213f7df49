"""The form for a new version of the weights, and the reviews that those in force would move."""

from contextlib import suppress
from decimal import Decimal
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from reviews.evidence.readers.numerals import read_number
from reviews.models import Review
from reviews.publishing.desk.fields import Number
from reviews.publishing.desk.http import Request, page
from reviews.tool_reviews.verbs import weights
from scoring.formats import InputError
from scoring.models import WeightSet
from scoring.scorecard.rules import InstallFriction, WeightTable
from scoring.scorecard.wording import SUBSCORES, figure

SPARE_CATEGORIES = 2
REWEIGHED_AT_ONCE = 500


class WeightsForm(forms.Form):
    replaces = forms.IntegerField(widget=forms.HiddenInput, min_value=0)
    note = forms.CharField(label="What changed, and why", max_length=300)

    def __init__(self, data: Any, current: WeightSet) -> None:
        super().__init__(data, initial={"replaces": current.version}, label_suffix="")
        table = current.table
        self.category_count = len(table.category_names) + SPARE_CATEGORIES
        for key, label in SUBSCORES.items():
            self._number(f"default-{key}", label, getattr(table.default, key), required=True)
        for key, points in current.friction:
            self._number(f"install-{key}", _FRICTION[key], points, required=True)
        for index, name in enumerate([*table.category_names, *[""] * SPARE_CATEGORIES]):
            self.fields[f"{index}-name"] = forms.CharField(
                label="Category", required=False, initial=name
            )
            overrides = table.categories[name].data() if name in table.categories else {}
            for key, label in SUBSCORES.items():
                self._number(f"{index}-{key}", label, overrides.get(key), required=False)
            tasks = (f"{figure(task.points)} {task.task}" for task in table.packets.get(name, ()))
            self.fields[f"{index}-packet"] = forms.CharField(
                label="Packet",
                required=False,
                initial="\n".join(tasks),
                widget=forms.Textarea({"rows": 3, "placeholder": "10 Finds the planted secret"}),
            )

    def defaults(self) -> list[forms.BoundField]:
        return self._group("default")

    def deductions(self) -> list[forms.BoundField]:
        return self._group("install")

    def categories(self) -> list[list[forms.BoundField]]:
        return [self._group(str(index)) for index in range(self.category_count)]

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        table: dict[str, Any] = {
            "default": self._values("default"),
            "categories": {},
            "packets": {},
        }
        try:
            for index in range(self.category_count):
                self._add_category(table, self._values(str(index)))
            return {
                "table": WeightTable.read(table, name="Weights"),
                "friction": InstallFriction.read(self._values("install"), name="Install"),
                "note": self.cleaned_data["note"],
                "replaces": self.cleaned_data["replaces"],
            }
        except InputError as error:
            raise forms.ValidationError(str(error)) from None

    def _add_category(self, table: dict[str, Any], values: dict[str, Any]) -> None:
        if not values:
            return
        name, packet = values.pop("name", "").lower(), values.pop("packet", "")
        if not name or name in table["categories"]:
            raise InputError("Give each category a name of its own, or empty all of its fields.")
        table["categories"][name] = values
        if packet:
            table["packets"][name] = [_task(line) for line in packet.splitlines() if line.strip()]

    def _number(self, name: str, label: str, value: Decimal | None, *, required: bool) -> None:
        field = self.fields[name] = Number(label)
        field.initial, field.required = value, required

    def _group(self, prefix: str) -> list[forms.BoundField]:
        return [self[name] for name in self.fields if name.startswith(f"{prefix}-")]

    def _values(self, prefix: str) -> dict[str, Any]:
        values = ((field.name, self.cleaned_data[field.name]) for field in self._group(prefix))
        return {name.partition("-")[2]: value for name, value in values if value not in (None, "")}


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
    context = {"page": batch, "moves": list(weights.moves(list(batch)))}
    return render(request, "tool_reviews/desk/reweighting.html", context)
