"""What the operator gives the lab: its programs, its budget and its services."""

import os
import re
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from reviews.execution.sandbox.network.services import Service, Services
from reviews.execution.sandbox.settings import Settings
from reviews.lab.engine.protocol import BaseProtocol, parse, read_text
from scoring.formats import InputError

BUDGET_SECONDS = 1_800


def lab_settings(environ: Mapping[str, str] = os.environ) -> Settings:
    """The audits' settings, with a budget of the lab's own."""
    budget = _whole_number(environ, "ROCKY_LAB_BUDGET_SECONDS", BUDGET_SECONDS)
    return replace(Settings.from_environment(environ), budget_seconds=budget)


@dataclass(frozen=True)
class Patience:
    """How long a timing waits for a quiet machine, and how much load it takes for quiet."""

    seconds: int
    load: float

    @classmethod
    def from_environment(cls, environ: Mapping[str, str] = os.environ) -> Self:
        seconds = _whole_number(environ, "ROCKY_LAB_QUIET_SECONDS", 60)
        return cls(seconds, _whole_number(environ, "ROCKY_LAB_LOAD_PERCENT", 25) / 100)


def _whole_number(environ: Mapping[str, str], name: str, default: int) -> int:
    text = environ.get(name, "").strip() or str(default)
    if not re.fullmatch(r"[1-9][0-9]{0,6}", text):
        raise InputError(f"{name}: {text!r} is not a whole number above 0")
    return int(text)


def find_strace(settings: Settings) -> str | None:
    """Its full path, so that no program of the tool's can be started in its place."""
    folders = [
        *(f"{prefix}/bin" for prefix in settings.tools),
        "/usr/local/bin",
        "/usr/bin",
        "/bin",
    ]
    return shutil.which("strace", path=os.pathsep.join(folders))


def missing_programs(settings: Settings) -> list[str]:
    """The programs that the lab needs, and that this machine does not have."""
    missing = []
    if not shutil.which(settings.bubblewrap):
        missing.append("bubblewrap")
    if not find_strace(settings):
        missing.append("strace")
    return missing


def offered_services() -> dict[str, Service]:
    if not (path := os.environ.get("ROCKY_LAB_SERVICES")):
        return {}
    try:
        listed = parse(read_text(Path(path)), name="ROCKY_LAB_SERVICES")
    except OSError as error:
        raise InputError(f"ROCKY_LAB_SERVICES: {error.strerror}") from None
    return {key: Service.read(v, name=f"ROCKY_LAB_SERVICES: {key}") for key, v in listed.items()}


def services_of(protocol: BaseProtocol, added: Mapping[str, Service] | None = None) -> Services:
    """The services that a protocol asks for, from the operator's file or `added` on a site's desk.

    Raises `InputError` unless each is in exactly one of the two.
    """
    listed = offered_services() if protocol.wanted_services else {}
    offered = {**listed, **(added or {})}
    chosen = {}
    for name in protocol.wanted_services:
        if name in listed and name in (added or {}):
            raise InputError(in_both_places(name))
        if name not in offered:
            nor = "" if added is None else ", and no admin has added it under Models"
            raise InputError(
                f"The service {name!r} is not in the file that ROCKY_LAB_SERVICES names{nor}."
            )
        chosen[name] = offered[name]
    # Without `max_requests` only a trial has a service, and its attempts have limits of their own.
    return Services(chosen, protocol.max_requests or sys.maxsize)


def in_both_places(name: str) -> str:
    return (
        f"The service {name!r} is both on the desk and in the file that ROCKY_LAB_SERVICES names. "
        "Remove one of the two."
    )
