"""An MCP server's tools, as a report has them."""

from pydantic import StrictBool

from scoring.formats.schema import Format

# Each hint's words, if it is true and if it is false.
DECLARED = {
    "readOnlyHint": ("read-only", "may write"),
    "destructiveHint": ("may destroy", "only adds"),
    "idempotentHint": ("safe to repeat", ""),
    "openWorldHint": ("may reach outside", "reaches nothing outside"),
}


class Argument(Format):
    """One input of the form that is made from a tool's schema."""

    name: str
    type: str = ""
    description: str = ""
    is_required: StrictBool = False
    choices: tuple[str, ...] = ()


class Tool(Format):
    name: str
    bytes: int
    """What its name, its description and the schema of its arguments add to a conversation."""
    annotations: dict[str, StrictBool] = {}
    description: str = ""
    digest: str
    """Of the whole definition."""
    arguments: tuple[Argument, ...] = ()
    calls: int = 0
    errors: int = 0
    gave_a_decoy: StrictBool = False
    files: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    """These two are what its calls were seen to change, and to ask for."""

    @property
    def declares(self) -> list[str]:
        hints = self.annotations
        # The protocol gives the middle two a meaning only for a tool that writes.
        keys = ("readOnlyHint", "openWorldHint") if hints.get("readOnlyHint") else DECLARED
        words = [DECLARED[key][0 if hints[key] else 1] for key in keys if key in hints]
        return [each for each in words if each]


class McpServer(Format):
    revision: str
    tools: tuple[Tool, ...]
    instruction_bytes: int = 0

    @property
    def bytes(self) -> int:
        return self.instruction_bytes + sum(tool.bytes for tool in self.tools)

    @property
    def uncalled(self) -> list[Tool]:
        return [tool for tool in self.tools if not tool.calls]
