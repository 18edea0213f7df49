"""All that a run is made from, apart from the tool: a protocol, a packet, and their fixtures."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from importlib.resources import files
from pathlib import Path, PurePosixPath
from typing import Annotated

from pydantic import AfterValidator, Field, StrictBool, StringConstraints

from reviews.execution.sandbox.services import Service
from reviews.lab.engine.protocol import MAX_CHARACTERS, Packet, Protocol, parse, read
from scoring.findings.searchable import LINE_END
from scoring.formats import InputError, jsontext
from scoring.formats.schema import Format, invalid
from scoring.formats.text import decode

MAX_FIXTURES = 1_000
MAX_FIXTURE_BYTES = 50 * 1024**2
TOO_MANY_FIXTURES = "The fixtures may be at most 1,000 files and 50 MB."
PLAIN_FIXTURES = "a fixture must be a plain file; make links in `setup`"
SHIPPED = Path(str(files("reviews.lab") / "packets"))

Contents = dict[str, bytes]
"""Fixture files, by their SHA-256."""


def _inside(path: str) -> str:
    if path != str(PurePosixPath(path)) or path[0] == "/" or {".", ".."} & {*path.split("/")}:
        raise invalid("should be a plain path inside the fixtures")
    return path


class Fixture(Format):
    path: Annotated[str, StringConstraints(min_length=1, max_length=1_000), AfterValidator(_inside)]
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
    executable: StrictBool = False


class Source(Format):
    """A protocol's or a packet's text, with its fixture files."""

    text: str
    fixtures: tuple[Fixture, ...] = Field((), max_length=MAX_FIXTURES)

    @property
    def sha256(self) -> str:
        """A packet is known by this. How its line ends were saved plays no part."""
        listed = sorted([f.path, f.sha256, f.executable] for f in self.fixtures)
        return jsontext.fingerprint([self.text.replace("\r\n", "\n").strip(), listed])

    @cached_property
    def protocol(self) -> Protocol:
        return read(Protocol, self.text, name="The protocol")

    @cached_property
    def packet(self) -> Packet:
        return read(Packet, self.text, name="The packet")


class Recipe(Format):
    protocol: Source
    packet: Source | None = None

    @property
    def fixtures(self) -> tuple[Fixture, ...]:
        return (*(self.packet.fixtures if self.packet else ()), *self.protocol.fixtures)


def load(path: Path) -> tuple[Recipe, Contents]:
    """A protocol file, the fixtures beside it, and the packet that it names."""
    source, contents = _load(path)
    if not (name := read(Protocol, source.text, name=str(path)).packet):
        return Recipe(protocol=source), contents
    if "/" not in name and name not in shipped():
        known = ", ".join(shipped())
        raise InputError(f"{path}: packet: {name!r} is not one of {known}; a folder starts with ./")
    packet, more = load_packet(path.parent / name if "/" in name else SHIPPED / name)
    return Recipe(protocol=source, packet=packet), contents | more


def load_packet(folder: Path) -> tuple[Source, Contents]:
    source, contents = _load(path := folder / "packet.toml")
    read(Packet, source.text, name=str(path))
    return source, contents


def shipped() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob("*/packet.toml"))


def read_fixtures(folder: Path) -> tuple[tuple[Fixture, ...], Contents]:
    found: list[Fixture] = []
    contents, size = {}, 0
    for path in _files_in(folder):
        if (size := size + path.stat().st_size) > MAX_FIXTURE_BYTES or found[MAX_FIXTURES - 1 :]:
            raise InputError(TOO_MANY_FIXTURES)
        data = path.read_bytes()
        contents[sha256 := hashlib.sha256(data).hexdigest()] = data
        listed = {"path": path.relative_to(folder).as_posix(), "sha256": sha256}
        flags = {"executable": True} if path.stat().st_mode & 0o100 else {}
        found.append(Fixture.read(listed | flags, name="fixtures"))
    return tuple(found), contents


def services(names: Sequence[str], environ: Mapping[str, str] = os.environ) -> dict[str, Service]:
    """Those of the operator's services that a protocol asks for."""
    offered = offered_services(environ) if names else {}
    for name in (name for name in names if name not in offered):
        raise InputError(f"The service {name!r} is not in the file that ROCKY_LAB_SERVICES names.")
    return {name: offered[name] for name in names}


def offered_services(environ: Mapping[str, str] = os.environ) -> dict[str, Service]:
    if not (path := environ.get("ROCKY_LAB_SERVICES")):
        return {}
    try:
        listed = parse(_text(Path(path)), name="ROCKY_LAB_SERVICES")
    except OSError as error:
        raise InputError(f"ROCKY_LAB_SERVICES: {error.strerror}") from None
    return {key: Service.read(v, name=f"ROCKY_LAB_SERVICES: {key}") for key, v in listed.items()}


def _load(path: Path) -> tuple[Source, Contents]:
    text = _text(path)
    fixtures, contents = read_fixtures(path.parent / "fixtures")
    return Source(text=text, fixtures=fixtures), contents


def _text(path: Path) -> str:
    with path.open("rb") as file:
        return LINE_END.sub("\n", decode(file.read(4 * MAX_CHARACTERS + 4), name=str(path)))


def _files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if path.is_symlink() or not (path.is_dir() or path.is_file()):
            raise InputError(f"{path}: {PLAIN_FIXTURES}")
        yield from _files_in(path) if path.is_dir() else [path]
