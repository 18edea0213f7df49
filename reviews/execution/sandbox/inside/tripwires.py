"""Tells which decoys a step read, and which guarded files it changed, by whatever means."""

import ctypes
import os
import struct
from contextlib import suppress
from pathlib import Path
from typing import Any

READ_EVENTS = 0x01 | 0x10  # inotify's IN_ACCESS and IN_CLOSE_NOWRITE


class Tripwires:
    def __init__(self) -> None:
        self.libc = ctypes.CDLL(None)
        self.events = self.libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)

    def set(self, decoys: list[str], guarded: list[str]) -> None:
        add = self.libc.inotify_add_watch
        self.decoys = {add(self.events, os.fsencode(path), READ_EVENTS): path for path in decoys}
        self.guarded = {path: self.state(path) for path in guarded}
        self.read()

    def tripped(self) -> dict[str, Any]:
        """`read` is null if a decoy could not be watched."""
        blind = any(watch < 0 and os.path.lexists(path) for watch, path in self.decoys.items())
        written = [path for path, state in self.guarded.items() if self.state(path) != state]
        return {"read": None if blind else self.read(), "written": written}

    def read(self) -> list[str]:
        found = set()
        with suppress(OSError):
            while events := os.read(self.events, 65536):
                whole = events[: len(events) // 16 * 16]
                for watch, mask, _, _ in struct.iter_unpack("iIII", whole):
                    if mask & READ_EVENTS and watch in self.decoys:
                        found.add(self.decoys[watch])
        return sorted(found)

    def state(self, path: str) -> tuple[int, ...] | None:
        with suppress(OSError):
            status = Path(path).stat()
            return status.st_ino, status.st_size, status.st_mtime_ns
        return None
