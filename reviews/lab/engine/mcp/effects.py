"""What a server does during one call: the files that it changes, and the hosts that it asks for."""

import os
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from reviews.execution.sandbox.box import Sandbox
from reviews.execution.sandbox.layout import HOME
from reviews.execution.sandbox.network.log import host_of
from reviews.lab.engine.workspace import WORK

MAX_FILES = 20_000
IDLE_SECONDS = 0.5
# Caches, and installs that are too large to look through at each call.
_LEFT_OUT = {".cache", ".npm", "__pycache__", "node-compile-cache", "node_modules", "site-packages"}
_LEFT_OUT_OF_HOME = {"checkout", ".tools", ".cargo", "go"}

T = TypeVar("T")


@dataclass(frozen=True)
class Effects:
    files: frozenset[str] = frozenset()
    hosts: frozenset[str] = frozenset()


def effects_of(work: Callable[[], T], sandbox: Sandbox) -> tuple[T, Effects]:
    """Do some work, and say what happened meanwhile that does not also happen while it is idle."""
    result, during = _during(work, sandbox)
    if during == Effects():
        return result, during
    _, anyway = _during(lambda: time.sleep(IDLE_SECONDS), sandbox)
    return result, Effects(during.files - anyway.files, during.hosts - anyway.hosts)


def _during(work: Callable[[], T], sandbox: Sandbox) -> tuple[T, Effects]:
    files = _files(sandbox)
    requests = _requests(sandbox)
    result = work()
    changed = {_shown(path) for path, _ in files.items() ^ _files(sandbox).items()}
    return result, Effects(frozenset(changed), frozenset(_requests(sandbox) - requests))


def _requests(sandbox: Sandbox) -> Counter[str]:
    counts: Counter[str] = Counter()
    for contact in sandbox.contacts_so_far():
        counts["a package registry" if contact.registry else host_of(contact.host)] += contact.count
    return counts


def _files(sandbox: Sandbox) -> dict[str, tuple[int, ...]]:
    """The state of each file and folder of the user's, by its path in the sandbox."""
    found: dict[str, tuple[int, ...]] = {}
    with suppress(RecursionError):
        for top, folders, names, descriptor in os.fwalk(".", dir_fd=sandbox.files):
            place = f"/tmp{top[1:]}"
            if top == ".":
                # All else here is the server's own temporary files.
                folders[:] = [name for name in folders if f"/tmp/{name}" in (HOME, WORK)]
                continue
            left_out = _LEFT_OUT | _LEFT_OUT_OF_HOME if place == HOME else _LEFT_OUT
            folders[:] = sorted(set(folders) - left_out)
            found |= {f"{place}/{name}/": () for name in folders}
            for name in names:
                with suppress(OSError):
                    status = os.stat(name, dir_fd=descriptor, follow_symlinks=False)
                    found[f"{place}/{name}"] = status.st_ino, status.st_size, status.st_mtime_ns
            if len(found) > MAX_FILES:
                break
    return found


def _shown(path: str) -> str:
    return path.removeprefix(f"{WORK}/").replace(f"{HOME}/", "~/", 1)
