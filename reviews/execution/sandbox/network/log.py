"""What one step did on the network."""

import threading
from collections import Counter
from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

from scoring.formats.schema import Format

MAX_LOGGED_HOSTS = 200
MAX_SENT_BYTES = 256 * 1024 * 1024
OVERFLOW = "(further hosts)"

Answer = Literal["allowed", "blocked", "unreachable", "refused"]
"""The proxy blocks a host. A package mirror refuses us, for want of a login."""


class Contact(Format):
    """A `host:port` that was asked for, what the proxy answered, and how often."""

    host: str
    answer: Answer
    registry: bool
    count: int


@dataclass(frozen=True)
class Traffic:
    """What a watched sandbox tells of a step, beyond its contacts."""

    callers: Mapping[str, Set[int]] = field(default_factory=dict)
    """By host, the processes that asked for it."""
    sent: Sequence[tuple[str, bytes]] = ()
    """All that could be read of what was sent, with its host."""
    downloads: Set[tuple[str, str]] = frozenset()
    """The host and path of each download that the sink was asked for."""
    is_whole: bool = True


class Log:
    def __init__(self, *, keeps_what_is_sent: bool) -> None:
        self._keeps_what_is_sent = keeps_what_is_sent
        self._lock = threading.Lock()
        self._counts: Counter[tuple[str, Answer]] = Counter()
        self._callers: dict[str, set[int]] = {}
        self._sent: list[tuple[str, bytes]] = []
        self._downloads: set[tuple[str, str]] = set()
        self._room = MAX_SENT_BYTES

    def note(self, address: str, answer: Answer, process: int | None = None) -> None:
        with self._lock:
            if len(self._counts) >= MAX_LOGGED_HOSTS and (address, answer) not in self._counts:
                address = OVERFLOW
            self._counts[address, answer] += 1
            if process:
                self._callers.setdefault(host_of(address), set()).add(process)

    def has(self, address: str, answer: Answer) -> bool:
        return (address, answer) in self._counts

    def overhear(self, address: str, *parts: bytes) -> None:
        if not self._keeps_what_is_sent:
            return
        with self._lock:
            for part in filter(None, parts):
                self._room -= len(part)
                if self._room >= 0:
                    self._sent.append((host_of(address), part))

    def note_unread(self) -> None:
        """Say that more was sent than was read."""
        with self._lock:
            self._room = -1

    def note_download(self, address: str, path: str) -> None:
        with self._lock:
            if len(self._downloads) < MAX_LOGGED_HOSTS:
                self._downloads.add((host_of(address), path))

    def contacts(self, registries: Collection[str]) -> tuple[Contact, ...]:
        with self._lock:
            counts = sorted(self._counts.items())
        return tuple(
            Contact(host=address, answer=answer, registry=address in registries, count=count)
            for (address, answer), count in counts
        )

    def traffic(self) -> Traffic:
        with self._lock:
            callers = {host: frozenset(each) for host, each in self._callers.items()}
            return Traffic(callers, tuple(self._sent), frozenset(self._downloads), self._room >= 0)


def host_of(address: str) -> str:
    """The host in `host:port`."""
    try:
        return urlsplit(f"//{address}").hostname or address
    except ValueError:
        return address
