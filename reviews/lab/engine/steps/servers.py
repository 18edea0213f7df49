"""Servers: programs that keep running, which a command is given afresh, ready, and watched."""

from decimal import Decimal
from typing import Annotated, Self

from pydantic import Field, StrictBool, model_validator

from reviews.lab.engine.forms import Input, NamedForm
from reviews.lab.engine.protocol import (
    BasePacket,
    BaseProtocol,
    Command,
    CommandSpec,
    Seconds,
    Verb,
)
from reviews.lab.engine.report import BaseReport, StepGroup
from reviews.lab.engine.serving import Server
from reviews.lab.engine.session import Session
from reviews.lab.engine.steps.base import Sections, StepKind
from scoring.exact import to_places
from scoring.formats.schema import Format, Number
from scoring.scorecard import fields as f

GROUP = StepGroup("servers", "Its servers", "lab/steps/servers/page.html")
MCP = "mcp"
"""The name by which a command asks for the protocol's MCP server."""


class ServerSpec(Format):
    start: Command
    port: Annotated[int, Field(strict=True, ge=1024, le=65535)] | None = None
    timeout: Seconds = Decimal(30)
    drafted: StrictBool = False
    """It is Rocky's guess at how to start it, so a failure blames nobody."""


class ProtocolKeys(BaseProtocol):
    servers: Annotated[dict[Verb, ServerSpec], Field(max_length=10)] = {}

    @model_validator(mode="after")
    def _has_each_server_that_is_named(self) -> Self:
        known = {*self.servers, MCP} if getattr(self, MCP, None) else set(self.servers)
        for key, value in self:
            for spec in value if isinstance(value, tuple) else [value]:
                if isinstance(spec, CommandSpec) and spec.server and spec.server not in known:
                    raise f.unfinished(f"{key}: there is no server called “{spec.server}”")
        return self


class Started(Format):
    """A server, as it was the first time that it got ready."""

    name: str
    command: str
    seconds: Number
    port: int
    beyond_loopback: StrictBool


class ReportKeys(BaseReport):
    servers: tuple[Started, ...] | None = None


class Servers(StepKind):
    name = "servers"
    roles = []
    protocol_keys = ProtocolKeys
    report_keys = ReportKeys
    form = NamedForm(
        main={
            "start": Input("command", "Command that starts it"),
            "port": Input("number", "Its port", "The first that it opens"),
            "timeout": Input("number", "Wait for it at most, in s", "30"),
            "drafted": Input("flag", "This is Rocky’s guess, so a failure counts for nothing"),
        }
    )
    desk_template = "lab/steps/servers/desk.html"
    group = GROUP
    is_in_a_try = True

    def servers(self, protocol: ProtocolKeys) -> list[Server]:
        return [
            Server(name, spec.start, spec.timeout, spec.port or 0, spec.drafted)
            for name, spec in protocol.servers.items()
        ]

    def run(self, session: Session, protocol: ProtocolKeys, packet: BasePacket | None) -> Sections:
        started = []
        for server, served in session.served.values():
            if served.port and served.seconds is not None:
                facts = {"seconds": to_places(Decimal(served.seconds), 2), "port": served.port}
                facts |= {"name": server.name, "command": server.start}
                started.append(facts | {"beyond_loopback": served.is_public})
        if started:
            session.report_keys["servers"] = started
        return {}

    def has_more_to_show(self, report: ReportKeys) -> bool:
        return bool(report.servers)

    def outcomes(self, report: ReportKeys) -> dict[str, str]:
        found = {}
        for each in report.servers or ():
            where = "beyond loopback" if each.beyond_loopback else "on loopback alone"
            found[f"The server “{each.name}”"] = f"listens {where}"
        return found


KIND = Servers()
