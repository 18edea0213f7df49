"""Forms as plain data, so that a kind of step can describe its own without Django."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Input:
    type: Literal[
        "text",
        "passage",
        "lines",
        "command",
        "number",
        "flag",
        "choice",
        "claim",
        "server",
        "calls",
    ]
    label: str
    placeholder: str = ""
    """Of a menu, this is the entry that chooses nothing."""
    choices: Mapping[str, str] = field(default_factory=dict)


Inputs = dict[str, Input]
"""By the key that each fills. `expect__exit` is the key `exit` of the table `expect`."""


@dataclass(frozen=True, kw_only=True)
class TableForm:
    """The form of one table of a protocol. `more` is folded under `summary` until it is used."""

    main: Inputs
    more: Inputs = field(default_factory=dict)
    summary: str = "What it must show"


@dataclass(frozen=True, kw_only=True)
class RowsForm(TableForm):
    """The form of each table in a list. A row is called a `noun`, and titled by its `title_key`."""

    noun: str
    title_key: str
    key: str = ""
    """If the list is not the kind's own key but lies under it, its key there."""


@dataclass(frozen=True, kw_only=True)
class NamedForm(TableForm):
    """The form of each table in a table of them, such as `[servers.web]`."""


def expectation(table: str) -> Inputs:
    inputs = {
        "contains": Input("lines", "It prints", "One to a line"),
        "lacks": Input("lines", "It does not print", "One to a line"),
        "at_least": Input("number", "It gives at least", "Its last number"),
        "at_most": Input("number", "It gives at most", "Its last number"),
        "equals": Input("passage", "It prints exactly"),
        "exit": Input("number", "It exits with", "0"),
        "seconds_at_most": Input("number", "It takes at most, in s"),
        "megabytes_at_most": Input("number", "It uses at most, in MB"),
        "offline": Input("flag", "It asks for no host"),
    }
    return {f"{table}__{key}": each for key, each in inputs.items()}


VERIFY = {"verify": Input("command", "Verify it with", "Optional. It runs where the tool is not")}
SERVER = {"server": Input("server", "Beside the server", "None")}
EXPECT = expectation("expect")
TIMEOUT = {"timeout": Input("number", "Give up after, in s", "120")}
