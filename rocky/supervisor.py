"""Keeps a few child processes running, and takes them down together."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

POLL_SECONDS = 0.5
STEADY_SECONDS = 20
LONGEST_PAUSE_SECONDS = 30
GRACE_SECONDS = 8

_PR_SET_PDEATHSIG = 1


def supervise(commands: Mapping[str, Sequence[str]]) -> None:
    """Run each command, and start it again whenever it ends, until told to stop."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    children = [_Child(name, command) for name, command in commands.items()]
    try:
        while not stopping.wait(POLL_SECONDS):
            for child in children:
                child.keep_running()
    finally:
        _stop([child.process for child in children if child.restart_at is None])


class _Child:
    """A supervised process. One that keeps failing waits longer before each restart."""

    restart_at: float | None

    def __init__(self, name: str, command: Sequence[str]) -> None:
        self.name = name
        self.command = command
        self.pause = 0
        self._start()

    def keep_running(self) -> None:
        now = time.monotonic()
        if self.restart_at is None and (code := self.process.poll()) is not None:
            _kill_group(self.process)
            if now - self.started_at > STEADY_SECONDS:
                self.pause = 0
            when = f" in {self.pause} s" if self.pause else ""
            print(f"rocky: {self.name} ended ({code}); restarting{when}", file=sys.stderr)
            self.restart_at = now + self.pause
            self.pause = min(2 * self.pause or 1, LONGEST_PAUSE_SECONDS)
        if self.restart_at is not None and self.restart_at <= now:
            self._start()

    def _start(self) -> None:
        self.process = subprocess.Popen(
            self.command,
            stdin=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=_end_with_parent,
        )
        self.started_at = time.monotonic()
        self.restart_at = None


def _end_with_parent() -> None:
    """Have Linux stop this child if the supervisor is killed, so that its port is freed."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def _stop(children: list[subprocess.Popen[bytes]]) -> None:
    deadline = time.monotonic() + GRACE_SECONDS
    for child in children:
        child.terminate()
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.wait(max(deadline - time.monotonic(), 0))
        _kill_group(child)


def _kill_group(child: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()
