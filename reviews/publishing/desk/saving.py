"""Saving one field as it is typed: its `path`, what it `was`, and its new `value`."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import HttpResponse, QueryDict

from reviews.models import Document
from reviews.publishing.content.diff import differences
from reviews.publishing.content.outline import Change
from reviews.publishing.desk.http import Request, fragment
from reviews.publishing.errors import Clash
from reviews.publishing.kinds import Kind, kind_of
from scoring.formats import InputError, jsontext


class FieldForm(forms.Form):
    """One field with its stored value. `shown`, if given, fills the inputs in its place."""

    def __init__(
        self, field: forms.Field, path: str, stored: Any, url: str, shown: Any = None
    ) -> None:
        self.path = path
        self.stored = stored
        self.url = url
        self.id = anchor(path)
        initial = {"value": stored if shown is None else shown}
        super().__init__(initial=initial, auto_id=f"{self.id}-%s")
        self.fields["value"] = field


def anchor(path: str) -> str:
    """A path as an HTML id that is also a plain CSS selector."""
    return "f-" + path.replace(".", "-").replace("%", "_").replace("~", "_7E")


def field_at(kind: Kind, path: str) -> forms.Field:
    keys = kind.working_copy.outline.split(path)
    any_row = [keys[0], "*", *keys[2:]] if keys[1:] else keys
    if field := kind.fields.get(".".join(keys)) or kind.fields.get(".".join(any_row)):
        return field
    raise InputError(f"The desk has no field {path[:100]!r}.")


def replaced(data: Mapping[str, Any]) -> Any:
    """Read the value that a form replaces: the one it showed, or after a clash the newer one."""
    return jsontext.read(str(data.get("overwrite") or data.get("was", "")), name="was")


def change_in(data: QueryDict, field: forms.Field) -> Change:
    was = replaced(data)
    form = forms.Form(data)
    form.fields["value"] = field
    if not form.is_valid():
        raise InputError(" ".join(map(str, form.errors["value"])))
    return Change(str(data.get("path", "")), was, form.cleaned_data["value"])


def clashed(request: Request, clash: Clash, document: Document) -> HttpResponse:
    """Show both texts in the field's status line, and leave what was typed alone."""
    [conflict] = clash.conflicts
    outline = kind_of(document).working_copy.outline
    at = tuple(outline.split(conflict.path))
    found = differences(conflict.current, conflict.yours, at, outline)
    last = document.events.filter(verb="edited", detail=outline.label(conflict.path)).first()
    context = {
        "conflict": conflict,
        "differences": [
            each for each in found if outline.unspoken.isdisjoint(each.path.split("."))
        ],
        "path": request.POST.get("path", ""),
        "changed_by": last and last.actor,
    }
    return fragment(request, "publishing/desk/parts/clash.html", context, 409)
