"""A form for each of an MCP server's tools, made from its schema."""

import shlex
from collections.abc import Iterable
from typing import Any

from django import forms
from django.http import Http404, HttpResponse
from django.utils import timezone

from reviews.lab.desk.tries import start_a_try
from reviews.lab.desk.views import run_or_404
from reviews.lab.engine.mcp.described import Argument, McpServer, Tool
from reviews.lab.verbs import protocols
from reviews.publishing.desk.fields import Choice, Number, Text
from reviews.publishing.desk.http import Request, action, done, fragment, page, valid
from scoring.formats import InputError, jsontext


class Json(Text):
    def parse(self, text: str) -> Any:
        return jsontext.read(text, name=str(self.label))


class ArgumentsForm(forms.Form):
    """Its inputs go by number, since a server may give an argument any name."""

    def __init__(self, arguments: Iterable[Argument], data: Any = None, position: int = 0) -> None:
        super().__init__(data, auto_id=f"tool-{position}-%s")
        self.arguments = {f"a{number}": each for number, each in enumerate(arguments)}
        self.fields.update({key: _field(each) for key, each in self.arguments.items()})

    def given(self) -> dict[str, Any]:
        typed = valid(self).cleaned_data
        for key, argument in self.arguments.items():
            if argument.is_required and typed[key] is None:
                raise InputError(f"{argument.name}: the tool needs this.")
        return {
            each.name: typed[key] for key, each in self.arguments.items() if typed[key] is not None
        }


@page()
def open_tool(request: Request, pk: int, run_id: int, position: int) -> HttpResponse:
    """A tool's form, which is fetched when it is opened."""
    tool = _tool(request, pk, run_id, position)
    context = {
        "tool": tool,
        "form": ArgumentsForm(tool.arguments, position=position),
        "position": position,
    }
    return fragment(request, "lab/steps/mcp/form.html", context | {"pk": pk, "run_id": run_id})


@action()
def try_tool(request: Request, pk: int, run_id: int, position: int) -> HttpResponse:
    tool = _tool(request, pk, run_id, position)
    arguments = ArgumentsForm(tool.arguments, request.POST).given()
    return start_a_try(request, pk, shlex.join(["mcp-call", tool.name, jsontext.dumps(arguments)]))


@action()
def add_example(request: Request, pk: int, run_id: int, position: int) -> HttpResponse:
    tool = _tool(request, pk, run_id, position)
    protocols.add_example(
        review_id=pk,
        tool=tool.name,
        arguments=ArgumentsForm(tool.arguments, request.POST).given(),
        actor=request.user,
        now=timezone.now(),
    )
    return done(request, f"The next run will call {tool.name}.")


def _tool(request: Request, pk: int, run_id: int, position: int) -> Tool:
    described = (run_or_404(request, pk, run_id).report or {}).get("mcp")
    tools = McpServer.model_validate(described).tools if described else ()
    if position >= len(tools):
        raise Http404
    return tools[position]


def _field(argument: Argument) -> forms.Field:
    label = argument.name if argument.is_required else f"{argument.name} (optional)"
    field: forms.Field
    if argument.choices:
        field = Choice(label, {each: each for each in argument.choices}, "Choose…")
    elif argument.type == "boolean":
        field = Choice(label, {"true": "Yes", "false": "No"}, "Choose…")
    elif argument.type in ("number", "integer"):
        field = Number(label)
    elif argument.type == "string":
        field = Text(label, rows=1)
    else:
        field = Json(label, rows=1, placeholder='In JSON, such as ["a"] or "a"')
    field.help_text = argument.description
    return field
