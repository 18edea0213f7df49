"""How a reader gets what a review was of."""

import shlex
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from reviews.evidence.snapshots import Subject

ITS_FILES = "PATH_TO_ITS_FILES"


@dataclass(frozen=True)
class Getting:
    subject: Subject
    repository: str = ""
    """Where the commit is, if it was taken from a clone on someone's machine."""

    @property
    def options(self) -> str:
        """What `rocky verify` and `rocky lab replay` need, to fetch it."""
        words = ["--repo", self._source]
        if self.subject.folder:
            words += ["--folder", _as_a_path(self.subject.folder)]
        return shlex.join(words)

    @property
    def is_fetched(self) -> bool:
        """Whether the commands get it by themselves."""
        given = self.subject.given
        return self._source == given.address if given else self._source != ITS_FILES

    @property
    def _source(self) -> str:
        subject = self.subject
        if subject.package:
            return subject.package.written
        if not (given := subject.given):
            return subject.url or self.repository or ITS_FILES
        # Any other address is of a page that leads to the file.
        if given.address and unquote(urlsplit(given.address).path).endswith(f"/{given.name}"):
            return given.address
        return _as_a_path(given.name)


def _as_a_path(name: str) -> str:
    """So that it is not taken for an option, or for a package."""
    return f"./{name}" if name.startswith("-") or ":" in name else name
