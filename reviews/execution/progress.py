"""Following a run while it is under way."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

KEPT_CHARACTERS = 4_000
SAVE_EVERY_SECONDS = 0.25

Result = TypeVar("Result")


@dataclass(frozen=True)
class Listener(Generic[Result]):
    """Gets a step's label, its output and then its result. Any callback may raise to cancel.

    `on_output` also gets an empty text each silent second. A step that is not run has no start.
    """

    on_start: Callable[[str], None] = lambda label: None
    on_output: Callable[[str], None] = lambda text: None
    on_step: Callable[[Result], None] = lambda result: None


class Progress(Generic[Result]):
    """Collects how far a run has got, and passes itself to `write` a few times a second."""

    def __init__(self, write: Callable[["Progress[Result]"], None]) -> None:
        self.done: list[Result] = []
        self.doing = "Preparing the sandbox"
        self.output = ""
        self.is_running = False
        self._write = write
        self._saved_at = 0.0
        self._saved_output = ""

    def begin(self) -> Listener[Result]:
        """Write the first state, and return the listener that keeps it current."""
        self._save()
        return Listener(self._on_start, self._on_output, self._on_step)

    def _on_start(self, label: str) -> None:
        # A timed command starts many times over, and must not wait for a write each time.
        is_a_repeat = self.is_running
        self.doing = label
        self.output = ""
        self.is_running = True
        if self._is_due() or not is_a_repeat:
            self._save()

    def _on_output(self, text: str) -> None:
        self.output = (self.output + text)[-KEPT_CHARACTERS:]
        if self._is_due() or (text and not self._saved_output):
            self._save()

    def _on_step(self, result: Result) -> None:
        self.done.append(result)
        self.is_running = False
        self._save()

    def _is_due(self) -> bool:
        return time.monotonic() - self._saved_at >= SAVE_EVERY_SECONDS

    def _save(self) -> None:
        self._write(self)
        self._saved_at = time.monotonic()
        self._saved_output = self.output
