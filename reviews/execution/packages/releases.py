"""What a registry lists for one version of a package."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from scoring.formats import InputError

UNKNOWN = "the registry has no package of this name"
UNREADABLE = "the package registry’s answer could not be read"


@dataclass(frozen=True)
class ListedFile:
    name: str
    url: str
    hashes: Mapping[str, str]
    """In hexadecimal, by the algorithm's name."""
    rank: int | None = 0
    """An installer here takes the lowest. `None` is a file for another kind of machine."""


@dataclass(frozen=True)
class Release:
    name: str
    version: str
    files: tuple[ListedFile, ...]


def best_of(files: Iterable[ListedFile]) -> ListedFile:
    fitting = [file for file in files if file.rank is not None]
    if not fitting:
        raise InputError("it has no wheel for this machine and its Python, and no source to build")
    return min(fitting, key=lambda file: (file.rank, file.name))


def no_such_version(newest: object) -> InputError:
    return InputError(f"the registry has no such version. The newest is {newest}")
