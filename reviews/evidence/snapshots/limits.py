"""How large and how slow a snapshot may be, and how its progress is told."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from scoring.formats import InputError

MB = 2**20
HEARTBEAT_SECONDS = 0.5

# Called with a short phrase at each phase, and twice a second within one. It may raise to cancel.
Progress = Callable[[str], object]


@dataclass(frozen=True, kw_only=True)
class Limits:
    size: int = 500 * MB
    files: int = 100_000
    download: int = 2000 * MB
    diff: int = 20 * MB
    seconds: float = 900


LIMITS = Limits()


class Meter:
    """Holds one piece of work to its limits, and keeps its caller informed."""

    def __init__(self, limits: Limits, progress: Progress | None = None) -> None:
        self.limits = limits
        self._progress = progress
        self._phase = "Starting"
        self._started = self._told = time.monotonic()

    def begin(self, phase: str) -> None:
        self._phase = phase
        self._told = float("-inf")
        self.tick()

    def tick(self, detail: str = "") -> None:
        now = time.monotonic()
        if now - self._started > self.limits.seconds:
            raise InputError(
                f"gave up after {self.limits.seconds:g} seconds, while {self._phase.lower()}"
            )
        if self._progress and now - self._told >= HEARTBEAT_SECONDS:
            self._told = now
            self._progress(f"{self._phase}: {detail}" if detail else self._phase)

    def check_totals(self, *, files: int, size: int) -> None:
        if files > self.limits.files:
            raise InputError(f"it holds more than the limit of {self.limits.files:,} files")
        if size > self.limits.size:
            raise InputError(f"it unpacks to more than the limit of {amount(self.limits.size)}")


def amount(size: int) -> str:
    return f"{size // MB:,} MB" if size >= MB else f"{size:,} bytes"
