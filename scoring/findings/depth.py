"""Whether an audit read any code, by its own list of the files it read."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, Literal

from scoring.findings.locators import locate
from scoring.findings.matching import CURRENT, Matching
from scoring.findings.tree import Tree
from scoring.findings.weights import TargetKind

KINDS_WITH_CODE: frozenset[TargetKind] = frozenset({"repo", "pr", "branch", "skill"})

_NOT_IMPLEMENTATION = re.compile(
    r"""
      \..*
    | .*\.(md|mdx|markdown|rst|txt|text|adoc|asciidoc|org|rtf|pdf|docx?)
    | .*\.(png|jpe?g|gif|svg|webp|avif|ico|bmp|tiff?)
    | .*\.(lock|lockb|lockfile) | .*[-.]lock\.(json|ya?ml|hcl) | pylock\..* | go\.sum
    | npm-shrinkwrap\.json | package\.resolved
    | (readme|changelog|changes|history|news|authors|contributors|contributing|notice|todo)
    | (un)?licen[cs]e(-[\w-]+(\.\d+)*|\.(mit|bsd|apache2?|gpl|lgpl|html))?
    | copying(\.lesser|\.lib)? | copyright
    """,
    re.VERBOSE | re.IGNORECASE,
)

DepthStatus = Literal["deep", "shallow", "unreported", "not_required"]


@dataclass(frozen=True)
class Depth:
    """`missing_files` are listed as read, but do not exist."""

    status: DepthStatus
    missing_files: tuple[str, ...] = ()

    @property
    def unfinished(self) -> bool:
        """Whether the audit had to read code and does not show that it did."""
        return self.status in {"shallow", "unreported"}

    @property
    def met(self) -> bool:
        return not self.unfinished and not self.missing_files

    def data(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "missing_files": list(self.missing_files),
            "unfinished": self.unfinished,
        }


def measure_depth(
    kind: TargetKind,
    files_read: Sequence[str] | None,
    tree: Tree,
    sources: Container[str] = (),
    matching: Matching = CURRENT,
) -> Depth:
    """`files_read` is None when the audit gave no list. A listed source is not a missing file."""
    read_code = False
    missing = []
    for listed in dict.fromkeys(files_read or ()):
        place, path = locate(listed, tree, matching)
        if path:
            read_code = read_code or is_implementation(path)
        elif place.name not in sources:
            missing.append(listed)
    if kind not in KINDS_WITH_CODE:
        return Depth("not_required", tuple(missing))
    if files_read is None:
        return Depth("unreported")
    return Depth("deep" if read_code else "shallow", tuple(missing))


def is_implementation(path: str) -> bool:
    return not _NOT_IMPLEMENTATION.fullmatch(PurePosixPath(path).name)
