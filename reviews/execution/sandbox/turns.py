"""Sharing a worker between runs: their commands go side by side, and what is timed goes alone.

Threads are served in the order in which they asked. No budget is charged for the wait.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

HEARTBEAT_SECONDS = 1


@dataclass(eq=False)
class _Turn:
    is_alone: bool


class _Thread(threading.local):
    has_a_turn = False
    waited = 0.0


_line: list[_Turn] = []
"""Those whose turn it is, and then those who wait."""
_changed = threading.Condition()
_thread = _Thread()


def clock() -> float:
    """Seconds that stand still while this thread waits for its turn."""
    return time.monotonic() - _thread.waited


@contextmanager
def turn(*, alone: bool, on_wait: Callable[[], None]) -> Iterator[None]:
    """Wait for a turn, unless this thread has one. `on_wait` may raise, to give up."""
    if _thread.has_a_turn:
        yield
        return
    mine = _Turn(alone)
    with _changed:
        _line.append(mine)
    try:
        asked_at = time.monotonic()
        while not _wait_for(mine):
            on_wait()
        _thread.waited += time.monotonic() - asked_at
        with out_of_turn():
            yield
    finally:
        with _changed:
            _line.remove(mine)
            _changed.notify_all()


@contextmanager
def out_of_turn() -> Iterator[None]:
    """What this thread runs in the block waits for nobody."""
    _thread.has_a_turn = True
    try:
        yield
    finally:
        _thread.has_a_turn = False


def _wait_for(mine: _Turn) -> bool:
    def has_come() -> bool:
        ahead = _line[: _line.index(mine)]
        return not ahead or not any(each.is_alone for each in (*ahead, mine))

    with _changed:
        return _changed.wait_for(has_come, HEARTBEAT_SECONDS)
