"""Snapshots and uploads, in pieces of text that are small enough to hold."""

import hashlib
import logging
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from contextlib import suppress

from django.core.files.storage import default_storage

from reviews.publishing import blobs
from reviews.publishing.blobs import BLOBS

logger = logging.getLogger(__name__)

PIECE_BYTES = 256 * 1024


def dump() -> Iterator[tuple[str, Iterator[str]]]:
    """Each stored file's name and pieces, which must be read before the next file is asked for."""
    for name in _names(BLOBS):
        # A file that vanishes was a spare copy, or a broken one that is being replaced.
        with suppress(FileNotFoundError), default_storage.open(name) as file:
            digest = hashlib.sha256()
            for chunk in file.chunks():
                digest.update(chunk)
            if name.endswith(f"/{digest.hexdigest()}"):
                yield name, (b64encode(chunk).decode() for chunk in file.chunks(PIECE_BYTES))
            else:
                logger.warning("%s is left out: it is damaged, or still being written", name)


def load(pieces: Iterable[str]) -> None:
    with blobs.scratch() as work, (work / "file").open("w+b") as file:
        file.writelines(map(b64decode, pieces))
        file.flush()
        blobs.put(file)


def _names(folder: str) -> Iterator[str]:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (f"{folder}/{name}" for name in sorted(files))
    for name in sorted(folders):
        yield from _names(f"{folder}/{name}")
