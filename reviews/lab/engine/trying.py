"""Trying one command, in a sandbox that keeps the tool installed for the next."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from reviews.execution.progress import Listener
from reviews.execution.sandbox.settings import Settings
from reviews.lab.engine.bench import open_bench
from reviews.lab.engine.protocol import Trial
from reviews.lab.engine.recipe import Recipe
from reviews.lab.engine.report import Step
from reviews.lab.engine.runner import services_of
from reviews.lab.engine.session import Session, Setting

KEPT_SECONDS = 600
_KEPT_CHARACTERS = 5_000


class WarmBench:
    """Holds one sandbox at most, until it has been idle for `KEPT_SECONDS`."""

    def __init__(self) -> None:
        self._lock, self._stack = threading.RLock(), ExitStack()
        self._held: tuple[object, Session] | None = None

    def attempt(
        self,
        trial: Trial,
        owner: object,
        checkout: Path,
        recipe: Recipe,
        read: Callable[[str], bytes],
        *,
        settings: Settings,
        listener: Listener[Step],
    ) -> dict[str, Any]:
        """Its `steps`, `observations` and `stdout`. No two owners share a sandbox."""
        protocol = recipe.protocol.protocol
        services, packet = services_of(protocol), recipe.packet and recipe.packet.sha256
        key = owner, checkout, settings, packet, recipe.fixtures, protocol.setup, protocol.install
        with self._lock, ExitStack() as unless_it_ends_well:
            unless_it_ends_well.callback(self.close)
            if is_new := not (self._held and self._held[0] == key):
                self.close()
                bench = self._stack.enter_context(open_bench(checkout, settings))
                self._held = key, Session(bench, recipe, read)
            assert self._held
            session = self._held[1]
            session.bench.begin(services)
            session.listen(listener)
            session.steps = []
            if is_new:
                session.prepare()
            _, seen = session.trial(
                "try", "Your command", trial, Setting(session.fixtures, protocol.verbs)
            )
            text = session.bench.cleared(seen.text).replace("\0", "")
            if not session.obstacle:
                unless_it_ends_well.pop_all()
                self._close_when_idle()
        head, rest = text[:_KEPT_CHARACTERS], text[_KEPT_CHARACTERS:]
        return {
            "steps": [
                step.data() for step in session.steps if step.role == "try" or session.obstacle
            ],
            "observations": [each.data() for each in session.bench.watch.observations],
            "stdout": head + rest[-_KEPT_CHARACTERS:],
        }

    def close(self) -> None:
        with self._lock:
            self._held = None
            self._stack.close()

    def _close_when_idle(self) -> None:
        def close_if_last() -> None:
            with self._lock:
                if self._timer is timer:
                    self.close()

        if earlier := getattr(self, "_timer", None):
            earlier.cancel()
        self._timer = timer = threading.Timer(KEPT_SECONDS, close_if_last)
        timer.daemon = True
        timer.start()
