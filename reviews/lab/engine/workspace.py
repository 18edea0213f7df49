"""The sandbox's files: its home folder, and a fresh copy of the fixtures for each command."""

import io
import tarfile
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import IO

from reviews.execution.sandbox.box import Execution, SandboxUnavailable, Taps
from reviews.execution.scripts import MAKE_VIRTUALENV

WORK = "/tmp/work"
MAX_FIXTURES_MB = 200

Files = Mapping[str, tuple[bytes, bool]]
"""By path, each file's content and whether it is executable."""


class Workspace:
    def __init__(self, run: Callable[[str, Taps], Execution], stack: ExitStack) -> None:
        """`run` runs a script in the sandbox. Saved folders last until `stack` is closed."""
        self._run = run
        self._stack = stack

    def create(self, home_files: Files) -> None:
        with _archive(home_files) as archive:
            run = self._run(f"tar -xC ~ && mkdir {WORK} && {MAKE_VIRTUALENV}", Taps(stdin=archive))
        if not run.passed:
            raise SandboxUnavailable(f"The sandbox has no virtualenv: {run.output.strip()[-300:]}")

    def add(self, files: Files) -> bool:
        """Put files in the work folder, over those that are there. Returns whether it worked."""
        with _archive(files) as archive:
            return self._run(f"tar -xC {WORK}", Taps(stdin=archive)).passed

    def save(self) -> IO[bytes] | None:
        """Copy the work folder out of the sandbox, where no tool can change it."""
        saved = self._stack.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        run = self._run(f"tar -cC {WORK} .", Taps(stdout=saved, output_mb=MAX_FIXTURES_MB))
        return saved if run.passed else None

    def restore(self, saved: IO[bytes] | None) -> bool:
        """Empty the work folder, and fill it as it was saved. Returns whether it worked."""
        script = f"chmod -R u+rwX {WORK} 2>/dev/null; rm -rf {WORK} && mkdir {WORK}"
        if saved:
            saved.seek(0)
            script += f" && tar -xC {WORK}"
        return self._run(script, Taps(stdin=saved)).passed


def _archive(files: Files) -> IO[bytes]:
    file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
    with tarfile.open(fileobj=file, mode="w") as tar:
        for path, (content, executable) in files.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(content)
            entry.mode = 0o755 if executable else 0o644
            entry.mtime = 1_700_000_000
            tar.addfile(entry, io.BytesIO(content))
    file.seek(0)
    return file
