"""A protocol as forms, for an editor who never wants to see its TOML."""

import re
from collections.abc import Mapping
from typing import Any

from django import forms
from django.http import QueryDict

from reviews.lab.engine.forms import Input, TableForm
from reviews.lab.engine.recipe import shipped_task_sets
from reviews.lab.engine.trials.spec import known_agents
from reviews.publishing.desk import fields
from reviews.publishing.desk.fields import Choice, Flag, Number, Text
from scoring.formats import jsontext

_CODE = {"class": "code", "spellcheck": "false", "autocapitalize": "off"}
_BREAK = "⏎"


def command(label: str, help: str = "", rows: int = 2, **attrs: Any) -> Text:
    return Text(label, help, rows=rows, **_CODE, **attrs)


def verb(name: str, contract: str, program: str) -> Text:
    """The body of a verb. Its example passes on the arguments that the contract names."""
    arguments = [f'"{each}"' for each in sorted(set(re.findall(r"\$\d", contract)))]
    example = " ".join([program, *arguments])
    return command(f"How the tool does “{name}”", contract, placeholder=f"Such as: {example}")


class Texts(Text):
    """One to a line, spaces and all."""

    def parse(self, text: str) -> list[str]:
        return [line.replace(_BREAK, "\n") for line in text.split("\n") if line.strip()]

    def spell(self, value: list[str]) -> str:
        return "\n".join(line.replace("\n", _BREAK) for line in value)


class Calls(Text):
    """Calls of an MCP server's tools. Each line has a name, and then its arguments in JSON."""

    def parse(self, text: str) -> list[dict[str, Any]]:
        calls = []
        for line in filter(str.strip, text.split("\n")):
            tool, brace, rest = line.partition("{")
            arguments = jsontext.read(brace + rest, name=tool.strip()) if brace else {}
            calls.append({"tool": tool.strip(), "arguments": arguments})
        return calls

    def spell(self, value: list[dict[str, Any]]) -> str:
        lines = [f"{c.get('tool', '')} {jsontext.dumps(c.get('arguments', {}))}" for c in value]
        return "\n".join(lines)


class Steps(fields.Rows):
    def __init__(self, label: str, each: str) -> None:
        super().__init__(label, {"run": command(each, rows=1)}, "Add another step")

    def clean(self, value: QueryDict) -> Any:
        return [row["run"] for row in super().clean(value) or []]

    def prepare_value(self, value: Any) -> dict[str, Any]:
        return super().prepare_value([{"run": step} for step in value or []])


class TableField(fields.Group):
    """One table of the protocol. The inputs beyond `main` are folded away until one is used."""

    widget = fields.Inputs("lab/desk/widgets/table.html")

    def __init__(
        self, table: TableForm, claims: Mapping[str, str], servers: Mapping[str, str]
    ) -> None:
        inputs = {}
        for name, each in (table.main | table.more).items():
            if servers or each.type != "server":
                inputs[name] = _field(each, servers if each.type == "server" else claims)
        super().__init__(type("Inputs", (forms.Form,), inputs))
        self.table = table

    def clean(self, value: QueryDict) -> dict[str, Any] | None:
        nested: dict[str, Any] = {}
        for name, item in (super().clean(value) or {}).items():
            table, _, key = name.rpartition("__")
            if table:
                nested.setdefault(table, {})[key] = item
            else:
                nested[key] = item
        return nested or None

    def prepare_value(self, value: Any) -> dict[str, Any]:
        flat: dict[str, Any] = {}
        for name, item in (value or {}).items():
            if isinstance(item, dict):
                flat |= {f"{name}__{key}": each for key, each in item.items()}
            else:
                flat[name] = item
        form = super().prepare_value(flat)["form"]
        return {
            "main": [form[name] for name in self.table.main if name in form.fields],
            "more": [form[name] for name in self.table.more if name in form.fields],
            "is_open": any(name in flat for name in self.table.more),
            "summary": self.table.summary,
        }


def _field(described: Input, named: Mapping[str, str]) -> forms.Field:
    """`named` has the claims or the servers to choose among."""
    label = described.label
    hint = {"placeholder": described.placeholder} if described.placeholder else {}
    match described.type:
        case "text":
            return Text(label, **hint)
        case "passage":
            return Text(label, rows=1, **hint)
        case "lines":
            return Texts(label, rows=1, **hint)
        case "command":
            return command(label, rows=2, **hint)
        case "number":
            return Number(label, **hint)
        case "flag":
            return Flag(label)
        case "choice":
            return Choice(label, described.choices, described.placeholder)
        case "claim" | "server":
            return Choice(label, named, described.placeholder)
        case "calls":
            return Calls(label, rows=2, **_CODE, **hint)


# The fields that belong to no kind of step, by path.
FIELDS: dict[str, forms.Field] = {
    "": command("The protocol, in TOML", rows=28),
    "setup": command("Commands that build more fixtures", "They run once, before the install.", 3),
    "install.build": Steps("Steps that build it", "Build step"),
    "install.drafted": Flag("This is Rocky’s guess, so a failure does not count against the tool"),
    "install.steps": Steps("Steps", "Install step"),
    "install.starts": command(
        "A command that shows that it starts",
        "The install has worked only if this does.",
        rows=1,
        placeholder="Such as: tool --version",
    ),
    "clean.steps": Steps("Steps that install it", "Step in the clean sandbox"),
    "install.timeout": Number("Give up on a step after, in s", placeholder="600"),
    "install.fixes": fields.Rows(
        "Fixes that the README does not give",
        {
            "run": command("Fix", rows=1, placeholder="Command"),
            "note": Text("Note", placeholder="What you did"),
        },
        "Add another fix",
    ),
    "disclosed": fields.Rows(
        "What the tool discloses, and passages that are set aside",
        {
            "subject": Text("Host or file", placeholder="Host or file"),
            "why": Text("Why", placeholder="Where it says so"),
            "quote": Text("A passage’s words", placeholder="A passage’s words"),
        },
        "Add another",
    ),
    "trial.model": Text("Model", placeholder="Its name at that service"),
    "trial.packet": Choice("Shared tasks", {name: name for name in shipped_task_sets()}, "None"),
    "trial.repeats": Number("Attempts at each task, on each side", placeholder="3"),
    "trial.skills": fields.Lines(
        "Skills", "Folders of the tool, one to a line. An MCP server needs none.", rows=1
    ),
    "trial.agent": command(
        "Agent",
        f"Type {' or '.join(known_agents())}, and Rocky installs it. Or give a command.",
        1,
        placeholder="Built in",
    ),
    "trial.tool_calls": Choice(
        "The model gives its commands", {"false": "In the text of its reply"}, "As function calls"
    ),
    "trial.load": Choice("It is given a skill’s text", {"always": "Always"}, "When it asks"),
    "trial.turns": Number("Requests in one attempt, at most", placeholder="20"),
    "trial.timeout": Number("Seconds for one attempt, at most", placeholder="300"),
    "trial.at_once": Number("Attempts at once", placeholder="8"),
    "services": fields.Commas("Services", "Their names, with commas between them."),
    "max_requests": Number("Requests allowed in one run"),
}
