"""The one place that writes a stranger's files to disk.

Repositories, archives and folders all arrive here as entries, so they meet the same guards.
"""

import errno
import hashlib
import logging
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from reviews.evidence.snapshots.limits import MB, Meter
from reviews.evidence.snapshots.subjects import GivenFile, Package, Subject
from scoring.formats import InputError
from scoring.formats.provenance import Provenance

logger = logging.getLogger(__name__)

MAX_LINKS_NAMED = 5


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    folder: Path
    content_hash: str  # SHA-256 over every path, mode and content, however they arrived
    files: int
    size: int
    links_left_out: tuple[str, ...] = ()  # paths of those that lead out of the tree

    subfolder: str | None = None  # where in a larger tree these files are
    whole: Path | None = None  # that tree, or these files with their submodules
    package: Package | None = None
    given: GivenFile | None = None
    file: Path | None = None  # the package's file, or the given one

    # The rest is known only of a repository.
    commit: str | None = None
    url: str | None = None  # where it was found, after redirects; None for a local one
    ref: str | None = None  # such as refs/heads/next; None for the default branch or a bare commit
    provenance: Provenance | None = None
    submodules: tuple[str, ...] = ()  # paths whose content was left out
    merge_base: str | None = None
    diff: str | None = None
    renames: Mapping[str, str] | None = None  # old path to new
    tags: Mapping[str, str] | None = None  # every tag of the repository, to its commit
    history: Path | None = None  # a git folder to run it with, if one was asked for and fits

    @property
    def pin(self) -> str:
        return self.package.version if self.package else self.commit or self.content_hash

    @property
    def fetched_submodules(self) -> tuple[str, ...]:
        """Those that `whole` holds. A hostile tree may name one by a link, or outside itself."""
        if not self.whole:
            return ()
        top = self.whole.resolve()
        places = {path: top / path for path in self.submodules if not path.startswith("/")}
        return tuple(
            path
            for path, place in places.items()
            if os.path.realpath(place) == str(place) and place != top and os.path.isdir(place)  # noqa: PTH112
        )

    @property
    def subject(self) -> Subject:
        return Subject(url=self.url, folder=self.subfolder, package=self.package, given=self.given)

    @property
    def omissions(self) -> str:
        """A sentence on the links that were left out, if there are any."""
        if not (links := self.links_left_out):
            return ""
        named = ", ".join(repr(link[:200]) for link in links[:MAX_LINKS_NAMED])
        if len(links) > MAX_LINKS_NAMED:
            named += f" and {len(links) - MAX_LINKS_NAMED:,} more"
        what = "Links that lead out of the tree were" if links[1:] else "A link out of the tree was"
        return f"{what} left out of the snapshot: {named}."


CHUNK = MB
MAX_PATH_BYTES = 1000
MAX_DEPTH = 100


@dataclass(frozen=True)
class File:
    name: str
    chunks: Iterable[bytes]
    executable: bool = False


@dataclass(frozen=True)
class Symlink:
    name: str
    target: str


@dataclass(frozen=True)
class HardLink:
    name: str
    target: str


Entry = File | Symlink | HardLink


def write_snapshot(
    entries: Iterable[Entry],
    into: Path,
    meter: Meter,
    *,
    unwrap: bool = False,
    repeats: bool = False,
) -> Snapshot:
    """Write all the entries as the folder `into`, which must be absent or empty, or write nothing.

    With `unwrap`, a single top folder is dropped, and so is what macOS adds to an archive. With
    `repeats`, a file takes the place of an earlier one with the same path.
    """
    with tempfile.TemporaryDirectory(dir=into.parent, prefix=".partial-") as staging:
        writer = _Writer(Path(staging, "tree"), meter)
        for entry in entries:
            meter.tick(f"{len(writer.digests):,} files")
            path = _inner_path(entry.name)
            # Git would obey the configuration in a .git folder if it were ever run here.
            if ".git" not in map(str.lower, path.parts) and not (unwrap and _is_macos_litter(path)):
                with _blaming(path):
                    if repeats and isinstance(entry, File):
                        writer.forget_file(path)
                    writer.add(path, entry)
        top = _top_folder(writer.digests) if unwrap else PurePosixPath()
        left_out = sorted(str(path.relative_to(top)) for path in writer.make_links(top))
        if not writer.digests:
            raise InputError("it holds no files")
        (writer.root / top).rename(into)
    listing = sorted(f"{path.relative_to(top)}\0{of}\0" for path, of in writer.digests.items())
    content_hash = hashlib.sha256("".join(listing).encode()).hexdigest()
    snapshot = Snapshot(
        folder=into,
        content_hash=content_hash,
        files=len(listing),
        size=writer.size,
        links_left_out=tuple(left_out),
    )
    if left_out:
        # Every command that takes a snapshot shows this on standard error.
        logger.warning(snapshot.omissions)
    return snapshot


def decode_name(name: bytes) -> str:
    """A file name as text that can be stored: UTF-8, or else Latin-1."""
    try:
        return name.decode()
    except UnicodeDecodeError:
        return name.decode("latin-1")


def chunks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(CHUNK):
            yield chunk


class _Writer:
    def __init__(self, root: Path, meter: Meter) -> None:
        root.mkdir()
        self.root = root
        self.meter = meter
        self.size = 0
        self.digests: dict[PurePosixPath, str] = {}
        self.folders = {PurePosixPath()}
        self.links: dict[PurePosixPath, str] = {}

    def add(self, path: PurePosixPath, entry: Entry) -> None:
        if path in self.digests:
            raise FileExistsError(errno.EEXIST, "")
        self.meter.check_totals(files=len(self.digests) + 1, size=self.size)
        self._make_folder(path.parent)
        match entry:
            case File():
                self._write(path, entry.chunks, entry.executable)
            case Symlink(target=target):
                if not 0 < len(target.encode()) <= MAX_PATH_BYTES or "\0" in target:
                    raise InputError(f"the link {str(path)!r} has no usable target")
                self.links[path] = target
                self.digests[path] = f"link {target}"
            case HardLink():
                original = _inner_path(entry.target)
                if original not in self.digests or original in self.links:
                    raise InputError(f"the link {str(path)!r} leads to no file before it")
                source = self.root / original
                self._write(path, chunks_of(source), bool(source.stat().st_mode & 0o100))

    def forget_file(self, path: PurePosixPath) -> None:
        if path in self.digests and path not in self.links:
            (self.root / path).unlink()
            del self.digests[path]

    def make_links(self, top: PurePosixPath) -> list[PurePosixPath]:
        """Make the links that stay under `top`, and return the others.

        Links are made last, so that nothing is ever written through one.
        """
        for path, target in self.links.items():
            with _blaming(path):
                (self.root / path).symlink_to(target)
        leaving = []
        for path, target in self.links.items():
            self.meter.tick()
            with _blaming(path):
                if not _stays_inside(self.root / top, self.root / path, PurePosixPath(target)):
                    leaving.append(path)
        for path in leaving:
            (self.root / path).unlink()
            del self.digests[path]
        return leaving

    def _make_folder(self, folder: PurePosixPath) -> None:
        if folder in self.folders:
            return
        self._make_folder(folder.parent)
        if len(self.folders) > self.meter.limits.files:
            raise InputError(f"it holds more than the limit of {self.meter.limits.files:,} folders")
        (self.root / folder).mkdir(exist_ok=True)
        self.folders.add(folder)

    def _write(self, path: PurePosixPath, chunks: Iterable[bytes], executable: bool) -> None:
        digest = hashlib.sha256()
        mode = 0o755 if executable else 0o644
        with (self.root / path).open("xb") as file:
            for chunk in chunks:
                self.size += len(chunk)
                self.meter.check_totals(files=len(self.digests), size=self.size)
                self.meter.tick(f"{len(self.digests):,} files")
                digest.update(chunk)
                file.write(chunk)
            os.fchmod(file.fileno(), mode)
        self.digests[path] = f"{mode:o} {digest.hexdigest()}"


def _inner_path(name: str) -> PurePosixPath:
    path = PurePosixPath(name)
    shown = repr(name[:200])
    if path.is_absolute() or ".." in path.parts or re.match(r"[A-Za-z]:/", name):
        raise InputError(f"the path {shown} leaves the folder")
    if not path.parts or "\0" in name:
        raise InputError(f"{shown} is not a file name")
    if len(name.encode()) > MAX_PATH_BYTES or len(path.parts) > MAX_DEPTH:
        raise InputError(
            f"the path {shown} is past the limit of {MAX_PATH_BYTES:,} bytes or {MAX_DEPTH} levels"
        )
    return path


def _stays_inside(root: Path, link: Path, target: PurePosixPath) -> bool:
    """Whether a link's target is in the tree. It may go down through a link, but not back up."""
    if target.is_absolute():
        return False
    at = link.parent
    through_link = False
    for part in target.parts:
        if part != "..":
            at /= part
            through_link = through_link or at.is_symlink()
        elif at == root or through_link:
            return False
        else:
            at = at.parent
    return True


def _top_folder(paths: Iterable[PurePosixPath]) -> PurePosixPath:
    tops = {path.parts[0] if len(path.parts) > 1 else "" for path in paths}
    return PurePosixPath(tops.pop() if len(tops) == 1 else "")


def _is_macos_litter(path: PurePosixPath) -> bool:
    return path.parts[0] == "__MACOSX" or path.name == ".DS_Store" or path.name.startswith("._")


@contextmanager
def _blaming(path: PurePosixPath) -> Iterator[None]:
    """Turn an entry's faults into `InputError`. The disk's stay `OSError`."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.EEXIST, errno.ENOTDIR):
            raise InputError(f"the path {str(path)!r} clashes with another") from None
        if error.errno == errno.ENAMETOOLONG:
            raise InputError(f"the path {str(path)[:200]!r} has too long a name") from None
        raise
