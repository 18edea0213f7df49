"""What a tool's sandbox gets besides the files that are reviewed."""

from dataclasses import dataclass
from pathlib import Path
from shlex import quote
from typing import Self

from reviews.evidence.snapshots import Snapshot
from reviews.execution.sandbox.box import Sandbox, SandboxUnavailable, Taps
from reviews.execution.sandbox.layout import CHECKOUT, HOME

_PACKAGES = f"{HOME}/package"


@dataclass(frozen=True)
class Surroundings:
    history: Path | None = None
    """The repository's `.git`."""
    whole: Path | None = None
    """The repository's whole tree with its submodules, if that is more than the reviewed files."""
    folder: str | None = None
    """Where in that tree they are."""
    submodules: tuple[str, ...] = ()
    """The paths of those that could be had."""
    package: Path | None = None
    """A wheel, a source distribution or a tarball."""
    package_name: str = ""
    """That file's real name, without which pip refuses it."""

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        installable = snapshot.subject.installable
        return cls(
            history=snapshot.history,
            whole=snapshot.whole,
            folder=snapshot.subfolder,
            submodules=snapshot.fetched_submodules,
            package=snapshot.file if installable else None,
            package_name=installable.name if installable else "",
        )

    def lay_out(self, sandbox: Sandbox) -> None:
        """Set `$CHECKOUT` and `$PACKAGE`, in a sandbox that was opened on the whole tree."""
        if self.folder:
            sandbox.export("CHECKOUT", f"{CHECKOUT}/{self.folder}")
        if not self.package:
            return
        path = f"{_PACKAGES}/{self.package_name}"
        with self.package.open("rb") as file:
            copy = sandbox.run(f"mkdir {_PACKAGES} && cat > {quote(path)}", taps=Taps(stdin=file))
        if not copy.passed:
            raise SandboxUnavailable("The package does not fit. Raise ROCKY_DX_DISK_MB.")
        sandbox.export("PACKAGE", path)


NOTHING_MORE = Surroundings()
