"""One folder of a snapshot as the subject, with the whole tree kept around it."""

import hashlib
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Self

from reviews.evidence.snapshots.folders import folder_entries
from reviews.evidence.snapshots.limits import Meter
from reviews.evidence.snapshots.writer import MAX_PATH_BYTES, Snapshot, write_snapshot
from scoring.formats import InputError


class NoSuchFolder(InputError):
    @classmethod
    def named(cls, folder: str) -> Self:
        return cls(f"it has no folder {folder[:200]!r}")


def check_folder(folder: str | None) -> str | None:
    """A folder's path in its one spelling, or `None` for the top. Raises `InputError`."""
    text = (folder or "").strip()
    path = PurePosixPath(text)
    is_plain = text.isprintable() and len(text.encode()) <= MAX_PATH_BYTES
    if not is_plain or path.is_absolute() or ".." in path.parts:
        raise InputError(f"{text[:100]!r} is not the path of a folder, as packages/tool would be")
    return path.as_posix() if path.parts else None


def narrowed(snapshot: Snapshot, folder: str, meter: Meter) -> Snapshot:
    """The snapshot of one of its folders, which is written beside it."""
    whole = snapshot.folder.resolve()
    place = whole / folder
    try:
        is_there = place.is_dir() and place.resolve() == place
    except (OSError, RuntimeError):  # A name that is too long, or links that form a loop
        is_there = False
    if not is_there:
        raise NoSuchFolder.named(folder)
    part = write_snapshot(folder_entries(place), whole.with_name(f"{whole.name}.part"), meter)
    # What lies around a folder can change what it does, so the hash covers that too.
    content_hash = hashlib.sha256(f"{snapshot.content_hash}\0{folder}".encode()).hexdigest()
    return replace(part, content_hash=content_hash, subfolder=folder, whole=snapshot.folder)
