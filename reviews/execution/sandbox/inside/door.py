"""Knocks on the ports that a step listens on, without ever waiting for an answer."""

import socket
import time
from contextlib import suppress
from pathlib import Path

KNOCK_SECONDS = 0.2
CONNECT_SECONDS = 0.05
TCP_LISTEN = "0A"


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
            if any(self.answers(address) for address in self.listening()):
                self.answered_at = now
        return self.answered_at is not None and now - self.answered_at >= seconds

    def listening(self) -> list[tuple[str, int]]:
        addresses = []
        for table, loopback in (("tcp", "127.0.0.1"), ("tcp6", "::1")):
            with suppress(FileNotFoundError):
                for row in Path("/proc/net", table).read_text().splitlines()[1:]:
                    _, local, _, state, *_ = row.split()
                    port = int(local.rpartition(":")[2], 16)
                    if state == TCP_LISTEN and port != self.ignored:
                        addresses.append((loopback, port))
        return addresses[:8]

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
