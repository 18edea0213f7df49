"""The one list of the kinds of step."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from reviews.lab.engine.serving import Server
    from reviews.lab.engine.steps.base import StepKind

# Each has a `KIND`. They run, and are shown, in this order.
MODULES = [
    "mcp",
    "checks",
    "instructions",
    "tasks",
    "timing",
    "ab",
    "servers",
    "exercise",
    "trial",
]


@cache
def kinds() -> list["StepKind"]:
    # They import `report`, which asks for them, so they are imported on first use.
    return [import_module(f"{__package__}.{name}").KIND for name in MODULES]


def servers_of(protocol: object) -> list["Server"]:
    return [server for kind in kinds() for server in kind.servers(protocol)]
