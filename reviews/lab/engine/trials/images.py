"""A sandbox's home, copied out once so that each attempt's sandbox can start with it."""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path, PurePosixPath

from reviews.execution.sandbox.layout import HOME, IMAGE

_CACHES = {".cache", ".npm"}
# Installs are linked, and so read-only. The rest is small, and is copied.
LAY_OUT = f"""\
shopt -s dotglob nullglob; cd ~ && rmdir checkout scratch && mkdir .local
for each in {IMAGE}/* {IMAGE}/.local/*; do
  name=${{each#{IMAGE}/}}
  case $name in
    .local) ;;
    .virtualenv|.tools|.cargo|go|checkout|scratch|package|.local/bin|.local/lib) ln -s "$each" "$name";;
    *) cp -R "$each" "$name";;
  esac
done
"""  # noqa: E501


def copy_home(files: int, image: Path) -> None:
    """Copy the home under this descriptor, while nothing runs in it. No link is followed."""
    home = PurePosixPath(HOME).name
    for top, folders, names, descriptor in os.fwalk(home, dir_fd=files):
        copy = image / PurePosixPath(top).relative_to(home)
        copy.mkdir(exist_ok=True)
        copy.chmod(0o755)
        if top == home:
            folders[:] = set(folders) - _CACHES
        for name in (*folders, *names):
            with suppress(PermissionError):  # What the tool itself could not read is left out.
                _copy(name, descriptor, copy / name)


def _copy(name: str, folder: int, copy: Path) -> None:
    mode = os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode
    if stat.S_ISLNK(mode):
        copy.symlink_to(os.readlink(name, dir_fd=folder))
    elif stat.S_ISREG(mode):
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW, dir_fd=folder)
        with os.fdopen(descriptor, "rb") as source, copy.open("xb") as target:
            shutil.copyfileobj(source, target)
            status = os.fstat(descriptor)
        copy.chmod(0o755 if mode & 0o100 else 0o644)
        # Python compiles a module again if its time has changed.
        os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))
