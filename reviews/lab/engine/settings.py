"""What the operator gives the lab: its programs, its budget and its services."""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from reviews.execution.sandbox.services import Service, Services
from reviews.execution.sandbox.settings import Settings
from reviews.lab.engine.protocol import BaseProtocol, parse, read_text
from scoring.formats import InputError

BUDGET_SECONDS = 1_800


def lab_settings(environ: Mapping[str, str] = os.environ) -> Settings:
    """The audits' settings, with a budget of the lab's own."""
    budget = environ.get("ROCKY_LAB_BUDGET_SECONDS", "").strip() or str(BUDGET_SECONDS)
    if not re.fullmatch(r"[1-9][0-9]{0,6}", budget):
        raise InputError(f"ROCKY_LAB_BUDGET_SECONDS: {budget!r} is not a whole number of seconds")
    return replace(Settings.from_environment(environ), budget_seconds=int(budget))


def missing_programs(settings: Settings) -> list[str]:
    """The programs that the lab needs, and that this machine does not have."""
    folders = [*(f"{prefix}/bin" for prefix in settings.tools), os.defpath, "/usr/local/bin"]
    missing = []
    if not shutil.which(settings.bubblewrap):
        missing.append("bubblewrap")
    if not shutil.which("strace", path=os.pathsep.join(folders)):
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


def services_of(protocol: BaseProtocol) -> Services:
    """The services that a protocol asks for. Raises `InputError` if one is not offered."""
    offered = offered_services() if protocol.services else {}
    chosen = {}
    for name in protocol.services:
        if name not in offered:
            raise InputError(
                f"The service {name!r} is not in the file that ROCKY_LAB_SERVICES names."
            )
        chosen[name] = offered[name]
    return Services(chosen, protocol.max_requests or 0)
