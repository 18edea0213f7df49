"""The ports that a step listens on, and knocking on them without ever waiting for an answer."""

import re
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

KNOCK_SECONDS = 0.2
CONNECT_SECONDS = 0.05
MAX_KNOCKS = 8
TCP_LISTEN = "0A"
# As /proc spells 127.x.x.x, also inside an IPv6 address, and ::1.
_LOOPBACK = re.compile(r"(0{16}FFFF0000)?\w{6}7F|0{24}01000000")


class Listener(NamedTuple):
    loopback: str
    port: int
    is_public: bool
    """Whether another machine could reach it, outside a sandbox."""


def listening(ignored: int) -> list[Listener]:
    """The TCP ports that are open, other than the `ignored` one."""
    found = []
    for table, loopback in (("tcp", "127.0.0.1"), ("tcp6", "::1")):
        with suppress(FileNotFoundError):
            for row in Path("/proc/net", table).read_text().splitlines()[1:]:
                _, local, _, state, *_ = row.split()
                address, _, port = local.partition(":")
                if state == TCP_LISTEN and int(port, 16) != ignored:
                    is_public = not _LOOPBACK.fullmatch(address)
                    reached_at = "127.0.0.1" if address.startswith("0" * 16 + "FFFF") else loopback
                    found.append(Listener(reached_at, int(port, 16), is_public))
    return found


class Door:
    def __init__(self, ignored: int) -> None:
        self.ignored = ignored
        self.knocks: dict[tuple[str, int], socket.socket] = {}
        self.knocked_at = 0.0
        self.answered_at: float | None = None

    def answered_for(self, seconds: float) -> bool:
        now = time.monotonic()
        if self.answered_at is None and now - self.knocked_at > KNOCK_SECONDS:
            self.knocked_at = now
            ports = listening(self.ignored)[:MAX_KNOCKS]
            if any(self.answers((each.loopback, each.port)) for each in ports):
                self.answered_at = now
        return self.answered_at is not None and now - self.answered_at >= seconds

    def answers(self, address: tuple[str, int]) -> bool:
        """Any reply counts, except an HTTP server error."""
        try:
            if address not in self.knocks:
                knock = socket.socket(socket.AF_INET6 if ":" in address[0] else socket.AF_INET)
                self.knocks[address] = knock
                knock.settimeout(CONNECT_SECONDS)
                knock.connect(address)
                knock.send(b"GET / HTTP/1.0\r\nHost: localhost:%d\r\n\r\n" % address[1])
                knock.setblocking(False)
            reply = self.knocks[address].recv(65536)
        except BlockingIOError:
            return False
        except OSError:
            reply = b""
        self.knocks.pop(address).close()
        return bool(reply) and not (reply.startswith(b"HTTP/") and reply[9:10] == b"5")

    def close(self) -> None:
        for knock in self.knocks.values():
            knock.close()
