"""Snapshots and uploads, kept in Django's storage under the hash of their content."""

import hashlib
import io
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from reviews.evidence import snapshots
from reviews.evidence.scratch import folder as scratch_folder
from reviews.evidence.tree import FolderTree
from reviews.publishing.errors import Refused

BLOBS = "blobs"
UNUSED_TREE_SECONDS = 14 * 24 * 3600

# On a site it is in the home, so what is made there can be moved among the trees and files.
scratch = scratch_folder


class _Movable(File[bytes]):
    """Storage in a folder moves such a file into place, so a kill leaves no part of one there."""

    def temporary_file_path(self) -> str | None:
        return self.name


def put(content: IO[bytes] | File[Any] | bytes) -> str:
    """Store a file, and return its SHA-256. Call this before the transaction that names it."""
    file = File(io.BytesIO(content) if isinstance(content, bytes) else content)
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    name = blob_name(digest.hexdigest())
    if default_storage.exists(name):
        if default_storage.size(name) == file.size:
            return digest.hexdigest()
        # A crash cut an earlier write short.
        default_storage.delete(name)
    with scratch() as work, (work / "file").open("w+b") as copy:
        copy.writelines(file.chunks())
        copy.seek(0)
        if (saved := default_storage.save(name, _Movable(copy))) != name:
            default_storage.delete(saved)
    return digest.hexdigest()


def exists(sha256: str) -> bool:
    return default_storage.exists(blob_name(sha256))


def size(sha256: str) -> int:
    return default_storage.size(blob_name(sha256))


def opened(sha256: str) -> File[Any]:
    if not exists(sha256):
        raise Refused(f"The file {sha256[:12]} is not in this site's storage.")
    return default_storage.open(blob_name(sha256))


def read(sha256: str) -> bytes:
    with opened(sha256) as file:
        return bytes(file.read())


def remove(sha256: str) -> None:
    """Delete a stored file, and this machine's copy of it."""
    default_storage.delete(blob_name(sha256))
    for name in (sha256, f"{sha256}.file"):
        shutil.rmtree(_cache() / name, ignore_errors=True)


def put_tree(folder: Path) -> str:
    with scratch() as work:
        snapshots.pack(folder, work / "tree")
        with (work / "tree").open("rb") as archive:
            return put(archive)


def tree(sha256: str) -> FolderTree:
    """A stored tree, unpacked once on each machine. Nothing may write to it."""
    folder = _cache() / sha256
    if not folder.is_dir():
        with scratch() as work:
            snapshots.unpack(copy_out(sha256, work), work / "tree", unwrap=False)
            # Another process may have just put the same tree there.
            with suppress(OSError):
                (work / "tree").rename(folder)
    os.utime(folder)
    return FolderTree(folder)


def local_file(sha256: str) -> Path:
    """A stored file, copied once to each machine. Nothing may write to it."""
    folder = _cache() / f"{sha256}.file"
    if not folder.is_dir():
        with scratch() as work:
            (work / "copy").mkdir()
            copy_out(sha256, work / "copy")
            with suppress(OSError):  # As for a tree
                (work / "copy").rename(folder)
    os.utime(folder)
    return folder / sha256


def no_tree() -> FolderTree:
    (empty := _cache() / "empty").mkdir(exist_ok=True)
    return FolderTree(empty)


def copy_out(sha256: str, folder: Path) -> Path:
    with opened(sha256) as stored, (folder / sha256).open("wb") as copy:
        shutil.copyfileobj(stored, copy)
    return folder / sha256


def forget_unused_trees() -> None:
    for folder in _cache().iterdir():
        with suppress(FileNotFoundError), scratch() as bin_:
            if folder.stat().st_mtime < time.time() - UNUSED_TREE_SECONDS:
                folder.rename(bin_ / "old")


def _cache() -> Path:
    folder: Path = settings.HOME / "trees"
    folder.mkdir(exist_ok=True)
    return folder


def blob_name(sha256: str) -> str:
    """Where in the site's storage the file with this hash is kept."""
    return f"{BLOBS}/{sha256[:2]}/{sha256}"
