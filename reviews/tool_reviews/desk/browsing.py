"""The file browser over a review's snapshot and sources."""

from collections.abc import Mapping
from typing import Any

from django.core.paginator import Paginator

from reviews.evidence.search import search
from reviews.evidence.tree import FolderTree
from reviews.tool_reviews.verbs.checking import StoredFiles
from reviews.tool_reviews.verbs.working_copy import WorkingReview
from scoring.findings.locators import locate
from scoring.findings.searchable import split_lines

LINES_PER_PAGE = 2_000
MAX_ENTRIES = 1_000


def context(copy: WorkingReview, params: Mapping[str, Any]) -> dict[str, Any]:
    """`path` is a folder or any locator, and `q` a search. With neither, the README opens."""
    files = StoredFiles(copy.draft)
    if not (files.pin or files.source_files):
        return {}
    asked = params.get("path")
    query = params.get("q", "").strip()
    place, path = locate(_readme(files.tree) if asked is None else asked, files.tree)
    found = None if place.is_source else path
    if found:
        text = files.tree.text(found)
        folder = found.rpartition("/")[0]
    else:
        text = files.sources.get(place.name)
        folder = place.name.strip("/") if text is None else ""
    shown: dict[str, Any] = {
        "browsing": True,
        "query": query,
        "results": search(files.tree, query) if query else None,
        "folder": folder,
        "parent": folder.rpartition("/")[0],
        "entries": _entries(files.tree, folder),
        "sources": [] if folder else sorted(files.sources)[:MAX_ENTRIES],
        "file": found or (f"prompt:{place.name}" if text is not None else None),
    }
    if text is not None:
        pages = Paginator(list(enumerate(split_lines(text), start=1)), LINES_PER_PAGE)
        line = place.lines[0] if place.lines else 1
        shown["page"] = pages.get_page(params.get("page") or (line - 1) // LINES_PER_PAGE + 1)
    return shown


def _readme(tree: FolderTree) -> str:
    return next((p for p in tree.paths() if "/" not in p and p.lower().startswith("readme")), "")


def _entries(tree: FolderTree, folder: str) -> list[tuple[str, str]]:
    """A folder's names and paths, its own folders first."""
    prefix = f"{folder}/" if folder else ""
    inside = (path.removeprefix(prefix) for path in tree.paths() if path.startswith(prefix))
    names = {"".join(path.partition("/")[:2]) for path in inside}
    ordered = sorted(names, key=lambda name: (not name.endswith("/"), name.lower(), name))
    return [(name, prefix + name) for name in ordered[:MAX_ENTRIES]]
