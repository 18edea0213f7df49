"""A protocol as forms, for an editor who never wants to see its TOML."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import QueryDict

from reviews.publishing.desk import fields
from reviews.publishing.desk.fields import Choice, Flag, Number, Text, choices_of
from scoring.scorecard.results import CheckKind

Fields = dict[str, forms.Field]
_CODE = {"class": "code", "spellcheck": "false", "autocapitalize": "off"}
_BREAK = "⏎"


def command(label: str, help: str = "", rows: int = 2, **attrs: Any) -> Text:
    return Text(label, help, rows=rows, **_CODE, **attrs)


class Texts(Text):
    """One to a line, spaces and all."""

    def parse(self, text: str) -> list[str]:
        return [line.replace(_BREAK, "\n") for line in text.split("\n") if line.strip()]

    def spell(self, value: list[str]) -> str:
        return "\n".join(line.replace("\n", _BREAK) for line in value)


class Steps(fields.Rows):
    def __init__(self) -> None:
        super().__init__("Steps", {"run": command("Install step", rows=1)}, "Add another step")

    def clean(self, value: QueryDict) -> Any:
        return [row["run"] for row in super().clean(value) or []]

    def prepare_value(self, value: Any) -> dict[str, Any]:
        return super().prepare_value([{"run": step} for step in value or []])


class Table(fields.Group):
    """One table of the protocol. The inputs beyond `main` are folded away until one is used."""

    widget = fields.Inputs("lab/desk/widgets/table.html")

    def __init__(
        self, main: Fields, more: Fields | None = None, summary: str = "What it must show"
    ) -> None:
        super().__init__(type("Inputs", (forms.Form,), {**main, **(more or {})}))
        self.main, self.summary = set(main), summary

    def clean(self, value: QueryDict) -> dict[str, Any] | None:
        nested: dict[str, Any] = {}
        for name, item in (super().clean(value) or {}).items():
            table, _, key = name.rpartition("__")
            (nested.setdefault(table, {}) if table else nested)[key] = item
        return nested or None

    def prepare_value(self, value: Any) -> dict[str, Any]:
        flat = dict(value or {})
        for table in ("expect", "partly"):
            flat |= {f"{table}__{key}": item for key, item in flat.pop(table, {}).items()}
        form = super().prepare_value(flat)["form"]
        more = [each for each in form if each.name not in self.main]
        groups = {"main": [each for each in form if each.name in self.main], "more": more}
        return groups | {
            "is_open": any(each.name in flat for each in more),
            "summary": self.summary,
        }


def _expectation(table: str, start: str) -> Fields:
    inputs: Fields = {
        "contains": Texts(f"{start} prints", rows=1, placeholder="One to a line"),
        "lacks": Texts(f"{start} does not print", rows=1, placeholder="One to a line"),
        "at_least": Number(f"{start} gives at least", placeholder="Its last number"),
        "at_most": Number(f"{start} gives at most", placeholder="Its last number"),
        "equals": Text(f"{start} prints exactly", rows=1),
        "exit": Number(f"{start} exits with", placeholder="0"),
        "seconds_at_most": Number(f"{start} takes at most, in s"),
        "megabytes_at_most": Number(f"{start} uses at most, in MB"),
        "offline": Flag(f"{start} asks for no host"),
    }
    return {f"{table}__{key}": field for key, field in inputs.items()}


_EXPECT = _expectation("expect", "It")
_TIMEOUT: Fields = {"timeout": Number("Give up after, in s", placeholder="120")}
_BETTER = {"lower": "Lower is better", "higher": "Higher is better"}

FIELDS: Fields = {
    "": command("The protocol, in TOML", rows=28),
    "setup": command("Commands that build more fixtures", "They run once, before the install.", 3),
    "install.steps": Steps(),
    "install.timeout": Number("Give up on a step after, in s", placeholder="600"),
    "install.fixes": fields.Rows(
        "Fixes that the README does not give",
        {
            "run": command("Fix", rows=1, placeholder="Command"),
            "note": Text("Note", placeholder="What you did"),
        },
        "Add another fix",
    ),
    "instructions.*": Table(
        {"text": Text("What the README says"), "run": command("Command")}, _EXPECT | _TIMEOUT
    ),
    "timing": Table(
        {
            "run": command("Command to time"),
            "baseline": command("The same work without the tool"),
            "baseline_name": Text("What the baseline is"),
            "repeats": Number("Repeats", placeholder="10"),
        },
        _EXPECT | _TIMEOUT,
    ),
    "ab": Table(
        {
            "with": command("With the tool"),
            "without": command("Without the tool"),
            "metric": Text("What the last number is"),
            "better": Choice("Direction", _BETTER, "Choose…"),
            "repeats": Number("Repeats", placeholder="5"),
            **_TIMEOUT,
        }
    ),
    "disclosed": fields.Rows(
        "What the tool discloses",
        {
            "subject": Text("Host or file", placeholder="Host or file"),
            "why": Text("Why", placeholder="Where it says so"),
        },
        "Add another",
    ),
    "services": fields.Commas("Services", "Their names, with commas between them."),
    "max_requests": Number("Requests allowed in one run"),
}


def check_field(claims: Mapping[str, str]) -> Table:
    main: Fields = {
        "claim": Choice("Claim", claims, "Choose…"),
        "kind": Choice("Kind of check", choices_of(CheckKind), "Not said"),
        "run": command("Command"),
    }
    return Table(
        main | _EXPECT | _TIMEOUT, _expectation("partly", "It"), "What would count as partly"
    )
