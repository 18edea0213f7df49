"""Trying one command, in a sandbox that keeps the tool installed for the next."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from reviews.execution.progress import Listener
from reviews.execution.sandbox.settings import Settings
from reviews.lab.engine.bench import open_bench
from reviews.lab.engine.preparing import Preparation
from reviews.lab.engine.protocol import CommandSpec
from reviews.lab.engine.recipe import Recipe
from reviews.lab.engine.report import TRY, Step
from reviews.lab.engine.session import Session
from reviews.lab.engine.settings import services_of

KEPT_SECONDS = 600
_KEPT_CHARACTERS = 5_000


class WarmBench:
    """Holds one sandbox at most, until it has been idle for `KEPT_SECONDS`."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._stack = ExitStack()
        self._timer: threading.Timer | None = None
        self._key: object = None
        """All that the open sandbox was made from."""

    def attempt(
        self,
        spec: CommandSpec,
        owner: object,
        checkout: Path,
        recipe: Recipe,
        read: Callable[[str], bytes],
        *,
        settings: Settings,
        listener: Listener[Step],
    ) -> dict[str, Any]:
        """Return its `steps`, `observations` and `stdout`. No two owners share a sandbox."""
        protocol = recipe.protocol.protocol
        services = services_of(protocol)
        packet = recipe.packet and recipe.packet.sha256
        key = owner, checkout, settings, packet, recipe.fixtures, protocol.setup, protocol.install
        with self._lock, ExitStack() as unless_it_ends_well:
            unless_it_ends_well.callback(self.close)
            is_new = key != self._key
            if is_new:
                self.close()
                self._bench, workspace = self._stack.enter_context(open_bench(checkout, settings))
                self._session = Session(self._bench, workspace)
                self._key = key
            self._bench.begin(services)
            self._session.begin(protocol.verbs, listener)
            if is_new:
                Preparation(self._session, self._bench, workspace, read).run(recipe)
            step, result = self._session.run_step(TRY, "Your command", spec)
            steps = self._session.steps  # After a failed install, these say what went wrong.
            if not self._session.obstacle:
                steps = [step]
                unless_it_ends_well.pop_all()
                self._close_when_idle()
            text = self._bench.redact(result.text).replace("\0", "")
            return {
                "steps": [each.data() for each in steps],
                "observations": [each.data() for each in self._bench.observations],
                "stdout": text[:_KEPT_CHARACTERS] + text[_KEPT_CHARACTERS:][-_KEPT_CHARACTERS:],
            }

    def close(self) -> None:
        with self._lock:
            self._key = None
            self._stack.close()

    def _close_when_idle(self) -> None:
        def close_if_last() -> None:
            with self._lock:
                if self._timer is timer:
                    self.close()

        if self._timer:
            self._timer.cancel()
        self._timer = timer = threading.Timer(KEPT_SECONDS, close_if_last)
        timer.daemon = True
        timer.start()
