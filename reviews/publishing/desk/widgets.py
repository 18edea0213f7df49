"""Django's widgets without their nested templates, which double the time of a tab with many fields.

See the workspace rows of `make bench`.
"""

from typing import Any

from django import forms
from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString


class TextInput(forms.TextInput):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        named = {"type": self.input_type, "name": name, "value": value or None}
        return format_html("<input{}>", flatatt(named | self.build_attrs(self.attrs, attrs)))


class Select(forms.Select):
    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        choices = ((key, " selected" * (key == value), label) for key, label in self.choices)
        options = format_html_join("", '<option value="{}"{}>{}</option>', choices)
        return format_html('<select name="{}"{}>{}</select>', name, flatatt(attrs or {}), options)
