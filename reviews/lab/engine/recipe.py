"""All that a run is made from, apart from the tool: a protocol, a packet, and their fixtures."""

import hashlib
from collections.abc import Iterator
from functools import cached_property
from importlib.resources import files
from pathlib import Path, PurePosixPath
from typing import Annotated

from pydantic import AfterValidator, Field, StrictBool, StringConstraints

from reviews.lab.engine.formats import Packet, Protocol
from reviews.lab.engine.protocol import read, read_text
from reviews.lab.engine.trials.spec import HIDDEN, TaskSet
from scoring.formats import InputError, jsontext
from scoring.formats.schema import Format, invalid

MAX_FIXTURES = 1_000
MAX_FIXTURE_BYTES = 50 * 1024**2
TOO_MANY_FIXTURES = "The fixtures may be at most 1,000 files and 50 MB."
PLAIN_FIXTURES = "a fixture must be a plain file; make links in `setup`"
SHIPPED = Path(str(files("reviews.lab") / "packets"))
TASK_SETS = SHIPPED.with_name("task_sets")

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
        """The hash that identifies a packet, whatever line ends it was saved with."""
        listed = sorted([f.path, f.sha256, f.executable] for f in self.fixtures)
        return jsontext.fingerprint([self.text.replace("\r\n", "\n").strip(), listed])

    @cached_property
    def protocol(self) -> Protocol:
        return read(Protocol, self.text, name="The protocol")

    @cached_property
    def packet(self) -> Packet:
        return read(Packet, self.text, name="The packet")

    @cached_property
    def task_set(self) -> TaskSet:
        return read(TaskSet, self.text, name="The packet of tasks")


class Recipe(Format):
    protocol: Source
    packet: Source | None = None
    task_set: Source | None = None
    """The packet of tasks that its trial names."""

    @property
    def fixtures(self) -> tuple[Fixture, ...]:
        return (*(self.packet.fixtures if self.packet else ()), *self.protocol.fixtures)


def load(path: Path) -> tuple[Recipe, Contents]:
    """A protocol file, the fixtures beside it, and the packet that it names."""
    source, contents = _load(path)
    protocol = read(Protocol, source.text, name=str(path))
    task_set = task_set_of(protocol, beside=path.parent)
    if not (name := protocol.packet):
        return Recipe(protocol=source, task_set=task_set), contents
    if "/" not in name and name not in shipped():
        known = ", ".join(shipped())
        raise InputError(f"{path}: packet: {name!r} is not one of {known}; a folder starts with ./")
    packet, more = load_packet(path.parent / name if "/" in name else SHIPPED / name)
    return Recipe(protocol=source, packet=packet, task_set=task_set), contents | more


def load_packet(folder: Path) -> tuple[Source, Contents]:
    """Read a packet. Its text takes in each program that it includes, so a receipt holds those."""
    path = folder / "packet.toml"
    source, contents = _load(path)
    for program in sorted(folder.glob("*.py")):
        line = f"\n# include {program.name}\n"
        if line in source.text and not program.is_symlink():
            text = source.text.replace(line, f"\n{read_text(program).rstrip()}\n")
            source = Source(text=text, fixtures=source.fixtures)
    read(Packet, source.text, name=str(path))
    return source, contents


def task_set_of(protocol: Protocol, beside: Path | None = None) -> Source | None:
    """The packet of tasks that a trial names: a shipped one, or a folder `beside` a file."""
    trial = getattr(protocol, "trial", None)
    if not (trial and trial.packet):
        return None
    name = trial.packet
    if beside and "/" in name:
        source = load_task_set(beside / name)
    elif name in shipped_task_sets():
        source = load_task_set(TASK_SETS / name)
    else:
        raise InputError(f"trial: packet: {name!r} is not one of {', '.join(shipped_task_sets())}")
    shared = {task.task for task in source.task_set.tasks}
    for task in trial.tasks:
        if task.task in shared:
            raise InputError(f"trial: tasks: the packet already has “{task.task}”; reword yours")
    return source


def load_task_set(folder: Path) -> Source:
    path = folder / "packet.toml"
    source = Source(text=read_text(path))
    read(TaskSet, source.text, name=str(path))
    return source


def shipped_task_sets() -> list[str]:
    return sorted(path.parent.name for path in TASK_SETS.glob("*/packet.toml"))


def shipped() -> list[str]:
    return sorted(path.parent.name for path in SHIPPED.glob("*/packet.toml"))


def read_fixtures(folder: Path) -> tuple[tuple[Fixture, ...], Contents]:
    found: list[Fixture] = []
    contents = {}
    size = 0
    for path in _files_in(folder):
        size += path.stat().st_size
        if size > MAX_FIXTURE_BYTES or len(found) == MAX_FIXTURES:
            raise InputError(TOO_MANY_FIXTURES)
        data = path.read_bytes()
        sha256 = hashlib.sha256(data).hexdigest()
        contents[sha256] = data
        listed: dict[str, object] = {"path": path.relative_to(folder).as_posix(), "sha256": sha256}
        if path.stat().st_mode & 0o100:
            listed["executable"] = True
        found.append(Fixture.read(listed, name="fixtures"))
    return tuple(found), contents


def _load(path: Path) -> tuple[Source, Contents]:
    text = read_text(path)
    fixtures, contents = read_beside(path.parent)
    return Source(text=text, fixtures=fixtures), contents


def read_beside(folder: Path) -> tuple[tuple[Fixture, ...], Contents]:
    """The files of a folder's `fixtures/`, and those of its `hidden/` under their own prefix."""
    fixtures, contents = read_fixtures(folder / "fixtures")
    hidden, more = read_fixtures(folder / "hidden")
    renamed = [each.model_copy(update={"path": HIDDEN + each.path}) for each in hidden]
    return (*fixtures, *renamed), contents | more


def _files_in(folder: Path) -> Iterator[Path]:
    if not folder.is_dir():
        return
    for path in sorted(folder.iterdir()):
        if path.is_symlink() or not (path.is_dir() or path.is_file()):
            raise InputError(f"{path}: {PLAIN_FIXTURES}")
        yield from _files_in(path) if path.is_dir() else [path]
