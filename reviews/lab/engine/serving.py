"""A server that a command is run beside."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Protocol

from reviews.execution.sandbox.box import Sandbox
from reviews.lab.engine.watch.trace import Trace


@dataclass
class Attendance:
    """A client's part in one command. The last three are filled in by the time that it is over."""

    streams: Mapping[str, int] = field(default_factory=dict)
    """See `Server.streams` of the sandbox."""
    helper: Callable[[bytes], bytes] | None = None
    received: list[bytes] = field(default_factory=list)
    """All that the server told the client."""
    failure: str = ""
    """Why the client could not connect."""
    lost: str | None = None
    """Why the command cannot be judged."""


class Client(Protocol):
    """Talks to a server from outside the sandbox, for the command."""

    def attend(self, sandbox: Sandbox, trace: Trace) -> AbstractContextManager[Attendance]:
        """Be the client during one command. `trace` is the server's, and grows meanwhile."""

    def is_asked_by(self, command: str) -> bool:
        """Whether a command that names no server wants this one."""

    def try_another_way(self) -> bool:
        """After a failure to connect, say whether a fresh server is worth asking differently."""


@dataclass(frozen=True)
class Server:
    name: str
    start: str | None
    """With none, the client answers alone."""
    timeout: Decimal
    port: int | None = None
    """0 is whichever it opens, and with none no port is awaited."""
    drafted: bool = False
    client: Client | None = None
