"""Form fields for a working copy. Each cleans to JSON, and to `None` if nothing was said."""

from collections.abc import Mapping
from decimal import Decimal
from itertools import zip_longest
from typing import Any, get_args

from django import forms
from django.http import QueryDict

from reviews.evidence.readers.numerals import read_number
from reviews.publishing.desk import widgets
from reviews.publishing.desk.http import valid
from scoring.formats import InputError
from scoring.scorecard.wording import figure

WIDGETS = "publishing/desk/widgets"


def choices_of(literal: Any) -> dict[str, str]:
    return {value: value[0].upper() + value[1:].replace("_", " ") for value in get_args(literal)}


class Text(forms.CharField):
    """One line, or with `rows` a passage. Other keywords are attributes of the input."""

    def __init__(self, label: str = "", help: str = "", **attrs: Any) -> None:
        widget = widgets.Textarea(attrs) if "rows" in attrs else widgets.TextInput(attrs)
        super().__init__(label=label, help_text=help, widget=widget, required=False)

    def to_python(self, value: Any) -> Any:
        text = (value or "").replace("\r\n", "\n")
        try:
            return self.parse(text) if text.strip() else None
        except InputError as error:
            raise forms.ValidationError(str(error)) from None

    def prepare_value(self, value: Any) -> str:
        return (value or "") if isinstance(value, str | None) else self.spell(value)

    def parse(self, text: str) -> Any:
        # A passage may start with indented code.
        return text.rstrip() if "rows" in self.widget.attrs else text.strip()

    def spell(self, value: Any) -> str:
        return str(value)


class Commas(Text):
    def parse(self, text: str) -> list[str] | None:
        return [item.strip() for item in text.split(",") if item.strip()] or None

    def spell(self, value: list[str]) -> str:
        return ", ".join(value)


class Lines(Text):
    def parse(self, text: str) -> list[str]:
        return [line.strip() for line in text.split("\n") if line.strip()]

    def spell(self, value: list[str]) -> str:
        return "\n".join(" ".join(line.split()) for line in value)


class Number(Text):
    def parse(self, text: str) -> int | Decimal:
        number = read_number(text)
        return int(number) if text.strip().isdecimal() else number

    def spell(self, value: Any) -> str:
        return figure(value)

    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {"inputmode": "decimal"}


class Choice(forms.TypedChoiceField):
    """A menu whose first entry, `blank`, records nothing. `true` and `false` are booleans."""

    widget: Any = widgets.Select

    def __init__(self, label: str, choices: Mapping[str, str], blank: str = "Not recorded") -> None:
        super().__init__(
            label=label,
            choices={"": blank, **choices},
            coerce=lambda key: {"true": True, "false": False}.get(key, key),
            empty_value=None,
            required=False,
        )
        self._keys = {key.lower(): key for key in choices}

    def prepare_value(self, value: Any) -> str:
        return self._keys.get(str(value).lower(), "")


class Stamps(forms.RadioSelect):
    template_name = f"{WIDGETS}/radios.html"

    def get_context(self, name: str, value: Any, attrs: Any) -> dict[str, Any]:
        (_, clear), *choices = self.choices
        return {"name": name, "chosen": value, "choices": choices, "clear": clear}


class Radios(Choice):
    """Buttons of which none is chosen at first. `blank` names the link that clears them."""

    widget = Stamps


class Flag(forms.BooleanField):
    widget = widgets.CheckboxInput

    def __init__(self, label: str) -> None:
        super().__init__(label=label, required=False)

    def to_python(self, value: Any) -> Any:
        return super().to_python(value) or None


class Inputs(forms.Widget):
    """Several inputs with names of their own. Its field reads them, and prepares its template."""

    use_fieldset = True

    def __init__(self, template_name: str) -> None:
        super().__init__()
        self.template_name = template_name

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        return data

    def get_context(self, name: str, value: Any, attrs: Any) -> Any:
        return value


class Group(forms.Field):
    """An object, typed in a form of its own. What is left empty is left out."""

    widget = Inputs(f"{WIDGETS}/group.html")

    def __init__(self, form: type[forms.Form]) -> None:
        super().__init__(label="", required=False)
        self.form = form

    def clean(self, value: QueryDict) -> dict[str, Any] | None:
        typed = valid(self.form(value)).cleaned_data
        return {key: item for key, item in typed.items() if item not in ("", None)} or None

    def prepare_value(self, value: Any) -> dict[str, Any]:
        return {"form": self.form(initial=value, auto_id=False, use_required_attribute=False)}


class Rows(forms.Field):
    """A list of objects, as rows of inputs. A row left empty is no row."""

    widget = Inputs(f"{WIDGETS}/rows.html")

    def __init__(self, label: str, columns: Mapping[str, forms.Field], add: str) -> None:
        super().__init__(label=label, required=False)
        self.columns = columns
        self.add = add

    def clean(self, value: QueryDict) -> list[dict[str, Any]] | None:
        rows = []
        for texts in zip_longest(*map(value.getlist, self.columns), fillvalue=""):
            row = {}
            for (name, column), text in zip(self.columns.items(), texts, strict=True):
                if (cleaned := column.clean(text)) is not None:
                    row[name] = cleaned
            rows.append(row)
        return [row for row in rows if row] or None

    def prepare_value(self, value: Any) -> dict[str, Any]:
        rows = [
            [_bare(column, name, row.get(name)) for name, column in self.columns.items()]
            for row in value or [{}]
        ]
        return {"rows": rows, "add": self.add}


class Checked(forms.Field):
    """A list in which "checked and found nothing" (`[]`) differs from "not measured" (`None`)."""

    widget = Inputs(f"{WIDGETS}/checked.html")

    def __init__(self, inner: forms.Field, statement: str) -> None:
        super().__init__(label=inner.label, required=False)
        self.inner = inner
        self.statement = statement

    def clean(self, value: QueryDict) -> Any:
        typed = self.inner.widget.value_from_datadict(value, {}, "value")
        return self.inner.clean(typed) or ([] if "checked" in value else None)

    def prepare_value(self, value: Any) -> dict[str, Any]:
        inner = _bare(self.inner, "value", value or None)
        state = {"checked": value == [], "filled": bool(value)}
        return {"inner": inner, "statement": self.statement, **state}


def _bare(field: forms.Field, name: str, value: Any) -> str:
    """A field's input, with its label for screen readers alone."""
    html: str = field.widget.render(name, field.prepare_value(value), {"aria-label": field.label})
    return html


class Passage(forms.CharField):
    """Text whose line ends do not depend on how the browser sent them."""

    widget = forms.Textarea({"rows": 2})

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")
