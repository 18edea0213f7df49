"""A backup's container: JSON Lines under gzip, closed by the SHA-256 of all that went before."""

import gzip
import hashlib
import json
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from reviews.evidence import scratch
from scoring.formats import InputError

OPENING = b'{"format":"rocky-backup"}\n'
SEAL = b'{"sha256":"'


def write(path: Path, records: Iterable[Any]) -> None:
    """Write the records to a file that appears whole or not at all, for its owner alone."""
    if path.exists() and not (path.is_file() and (not path.stat().st_size or _is_backup(path))):
        raise InputError(f"{path}: this is not an earlier backup, so it will not be replaced")
    if not path.parent.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist")
    scratch.clear(path.parent)
    with _replacing(path) as file:
        with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file) as packed:
            packed.writelines(_sealed(records))
        file.flush()
        os.fsync(file)


def verify(path: Path) -> None:
    """Read the whole file, and refuse it unless it is just as it was written."""
    for _ in _lines(path):
        pass


def read(path: Path) -> Iterator[Any]:
    """Yield the records. Damage may only show after the last of them, so `verify` first."""
    return map(json.loads, _lines(path))


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that has no name until it is whole, so that even a kill leaves nothing.

    Only Linux has those, and not on every disk. Elsewhere the next backup clears what a kill left.
    """
    with ExitStack() as stack:
        try:
            nameless = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o600)
        except (AttributeError, OSError):
            part = stack.enter_context(scratch.folder(path.parent)) / path.name
            part.touch(0o600)
            yield stack.enter_context(part.open("wb"))
        else:
            yield stack.enter_context(os.fdopen(nameless, "wb"))
            part = stack.enter_context(scratch.folder(path.parent)) / path.name
            # Python follows this link only when it is given a descriptor, though that is unused.
            os.link(f"/proc/self/fd/{nameless}", part, src_dir_fd=nameless)
        part.replace(path)


def _sealed(records: Iterable[Any]) -> Iterator[bytes]:
    yield OPENING
    digest = hashlib.sha256()
    for record in records:
        line = json.dumps(record, separators=(",", ":")).encode() + b"\n"
        digest.update(line)
        yield line
    yield _seal(digest.hexdigest())


def _lines(path: Path) -> Iterator[bytes]:
    digest = hashlib.sha256()
    try:
        with gzip.open(path) as file:
            if not _is_backup(path):
                raise InputError(f"{path}: not a file that `rocky backup` wrote")
            file.readline()
            for line in file:
                if line.startswith(SEAL):
                    if line != _seal(digest.hexdigest()) or file.read(1):
                        raise InputError(f"{path}: altered; the content does not match its hash")
                    return
                digest.update(line)
                yield line
            raise EOFError
    except EOFError:
        raise InputError(f"{path}: cut off; the backup ends too soon") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: damaged; {error}") from None


def _is_backup(path: Path) -> bool:
    try:
        with gzip.open(path) as file:
            return file.read(len(OPENING)) == OPENING
    except (EOFError, gzip.BadGzipFile, zlib.error):
        return False


def _seal(sha256: str) -> bytes:
    return SEAL + sha256.encode() + b'"}\n'
