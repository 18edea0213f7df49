"""Django's widgets without their nested templates, which double the time of the Claims tab."""

from functools import lru_cache
from html import escape
from typing import Any

from django import forms
from django.utils.safestring import SafeString


class Flat(forms.Widget):
    """Its `html` has a place for the attributes, and one for the `inner` text."""

    html: str

    def inner(self, value: Any) -> str:
        return escape(value or "")

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        named = {**self.attrs, **(attrs or {}), "name": name}
        spelt = " ".join(f'{key}="{escape(str(item))}"' for key, item in named.items())
        return SafeString(self.html.format(spelt, self.inner(value)))


class TextInput(Flat):
    html = '<input {} value="{}">'


class Textarea(Flat):
    html = "<textarea {}>\n{}</textarea>"


class CheckboxInput(Flat, forms.CheckboxInput):
    html = '<input type="checkbox" {}{}>'

    def inner(self, value: Any) -> str:
        return " checked" if value else ""


class Select(Flat, forms.Select):
    html = "<select {}>{}</select>"
    choices: Any

    def inner(self, value: Any) -> str:
        return _options(tuple(self.choices), value)


@lru_cache(maxsize=256)
def _options(choices: tuple[tuple[str, str], ...], chosen: str) -> str:
    html = ""
    for key, label in choices:
        selected = " selected" if key == chosen else ""
        html += f'<option value="{escape(key)}"{selected}>{escape(label)}</option>'
    return html
