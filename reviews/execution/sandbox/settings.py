"""What an operator can set."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from reviews.execution.sandbox.logins import SETTING, Login
from reviews.execution.sandbox.registries import Registries
from scoring.formats import InputError

MEGABYTE = 1024 * 1024

_NUMBERS = ("budget_seconds", "memory_mb", "disk_mb", "processes", "cores", "output_mb")
_HOST = re.compile(r"((\*\.)?[\w.-]+|\[[0-9a-f:]+\])(:\d{1,5})?")


@dataclass(frozen=True)
class Settings:
    """Limits, and the ways in and out.

    `registries` left as `None` is read from this machine's pip and npm when a sandbox opens.
    `allowed_hosts` are allowed besides. `tools` are install prefixes to show, read-only.
    """

    budget_seconds: float = 600
    memory_mb: int = 4096
    disk_mb: int = 4096
    processes: int = 512
    cores: int = 4
    output_mb: int = 8
    allowed_hosts: tuple[str, ...] = ()
    tools: tuple[Path, ...] = ()
    bubblewrap: str = "bwrap"
    registries: Registries | None = None
    logins: tuple[Login, ...] = ()

    @classmethod
    def from_environment(cls, environ: Mapping[str, str] = os.environ) -> Self:
        """Read `ROCKY_DX_BUDGET_SECONDS` and the like, or raise `InputError`."""

        def given(field: str) -> str:
            return environ.get(f"ROCKY_DX_{field.upper()}", "").strip()

        def refuse(field: str, value: object, wanted: str) -> InputError:
            return InputError(f"ROCKY_DX_{field.upper()}: {str(value)!r} is not {wanted}")

        values: dict[str, Any] = {}
        for field in filter(given, _NUMBERS):
            if not re.fullmatch(r"[1-9][0-9]{0,6}", given(field)):
                raise refuse(field, given(field), "a whole number from 1 to 9999999")
            values[field] = int(given(field))
        hosts = tuple(given("allowed_hosts").lower().replace(",", " ").split())
        for host in hosts:
            if not _HOST.fullmatch(host):
                raise refuse("allowed_hosts", host, "a host, host:port or *.domain")
        tools = tuple(Path(folder) for folder in given("tools").split(os.pathsep) if folder)
        for folder in tools:
            if not (folder.is_absolute() and (folder / "bin").is_dir()):
                raise refuse("tools", folder, "the full path of a folder that holds bin/")
        if given("bubblewrap"):
            values["bubblewrap"] = given("bubblewrap")
        logins = _logins(environ.get(SETTING, ""))
        return cls(allowed_hosts=hosts, tools=tools, logins=logins, **values)


def _logins(text: str) -> tuple[Login, ...]:
    logins = []
    for number, entry in enumerate(text.split(), start=1):
        try:
            logins.append(Login.read(entry))
        except ValueError:
            # The entry is not quoted, since it holds a secret.
            raise InputError(
                f"{SETTING}: entry {number} is not like https://USER:PASSWORD@HOST/PATH/ or "
                "https://:TOKEN@HOST/PATH/, with any /, ?, # or space in the login percent-encoded"
            ) from None
    return tuple(logins)
