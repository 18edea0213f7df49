"""Taking timed work only while the machine is quiet, so that load moves no score."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from reviews.execution.sandbox.box import Execution
from reviews.execution.sandbox.noise import FIXED_JOB
from reviews.lab.engine.settings import Patience

# The kernel counts each processor's time in steps of this length.
TICK_SECONDS = 0.01
PAUSE_SECONDS = 0.1

T = TypeVar("T")


@dataclass(frozen=True)
class _Turn(Generic[T]):
    value: T
    seconds: float
    fixed_job: float
    """The longer of the fixed job's times before and after it."""


class Gauge:
    """Tells load in three ways.

    The kernel says what other processes used while a command ran. A small fixed job must get a
    processor whenever it wants one. It must also run as fast as at its best, which shows load that
    this kernel cannot see, such as another virtual machine's.
    """

    def __init__(
        self,
        run_script: Callable[[str], Execution],
        patience: Patience,
        on_wait: Callable[[], None],
    ) -> None:
        self._on_wait = on_wait
        self._run_script = run_script
        self._patience = patience
        self._fastest = float("inf")

    def take(
        self, work: Callable[[], tuple[T, Sequence[Execution]]], wanted: int
    ) -> list[T] | None:
        """Do the work until `wanted` turns of it were quiet. Returns `None` if that takes too long.

        `work` returns its value, and the runs that were timed.
        """
        started = time.monotonic()
        turns: list[_Turn[T]] = []
        before = self._fixed_job()
        while True:
            # The fixed job's best time may have improved, and shown up an earlier turn.
            quiet = [turn for turn in turns if self._is_fast(turn.fixed_job)]
            if len(quiet) == wanted:
                return [turn.value for turn in quiet]
            wasted = time.monotonic() - started - sum(turn.seconds for turn in quiet)
            if wasted > self._patience.seconds:
                return None
            if not self._is_fast(before):
                self._on_wait()
                time.sleep(PAUSE_SECONDS)
                before = self._fixed_job()
                continue
            turn_started = time.monotonic()
            value, runs = work()
            after = self._fixed_job()
            if not any(map(self._was_crowded, runs)):
                turns.append(_Turn(value, time.monotonic() - turn_started, max(before, after)))
            before = after

    def _fixed_job(self) -> float:
        """Its seconds, or infinity if it had to wait for a processor or to share the machine."""
        run = self._run_script(FIXED_JOB)
        has_waited = run.seconds > run.cpu_seconds * (1 + self._patience.load) + TICK_SECONDS
        if not run.passed or has_waited or self._was_crowded(run):
            return float("inf")
        self._fastest = min(self._fastest, run.seconds)
        return run.seconds

    def _is_fast(self, seconds: float) -> bool:
        return seconds != float("inf") and seconds <= self._fastest * (1 + self._patience.load)

    def _was_crowded(self, run: Execution) -> bool:
        cores = os.cpu_count() or 1
        # On a large machine, others are in nobody's way until they need two threads of one core.
        spare = max(self._patience.load * cores, cores / 2 - 1)
        return run.others_seconds > spare * run.seconds + cores * TICK_SECONDS
