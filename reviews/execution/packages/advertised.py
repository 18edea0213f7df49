"""The published package that a repository's README sends its reader to."""

import re

from reviews.evidence.snapshots.subjects import NAME, VERSION, Registry
from reviews.execution.packages.names import Asked
from reviews.execution.reading.project import Project
from scoring.findings.tree import Tree

_REGISTRIES: dict[str, Registry] = {"python": "pypi", "node": "npm"}


def advertised_in(tree: Tree, version: str) -> Asked | None:
    """The project's own package, at `version` if that is one. No registry is asked."""
    project = Project(tree)
    package = project.package
    if not package or package.private or package.ecosystem not in _REGISTRIES:
        return None
    # An MCP client's settings give a command and its arguments as JSON.
    in_settings = rf'"(npx|uvx)"[^{{}}]{{0,200}}"{re.escape(package.name)}(@[\w.]+)?"'
    is_named = project.is_advertised or re.search(in_settings, project.text(project.readme))
    if not (is_named and re.fullmatch(NAME, package.name)):
        return None
    number = re.search(rf"(?=\d){VERSION}$", version)
    return Asked(_REGISTRIES[package.ecosystem], package.name, number[0] if number else None)
