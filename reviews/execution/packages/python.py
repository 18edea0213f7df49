"""A Python package's versions and files, from a simple index in JSON or in HTML."""

import json
import platform
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from html.parser import HTMLParser
from typing import Any
from urllib.parse import unquote

from packaging import tags, utils
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from reviews.evidence.manifests import get
from reviews.evidence.snapshots.subjects import PACKAGE_FILE, VERSION
from reviews.execution.packages import releases
from reviews.execution.packages.client import Client, NotFound, Page, joined
from reviews.execution.packages.releases import ListedFile, Release
from scoring.formats import InputError

_ACCEPT = "application/vnd.pypi.simple.v1+json, text/html;q=0.1"


@dataclass(frozen=True)
class Link:
    file: ListedFile
    version: Version
    needs_python: str
    yanked: str | None
    """Why it was yanked, which may be empty, or `None` if it was not."""

    @property
    def suits_our_python(self) -> bool:
        try:
            wanted = SpecifierSet(self.needs_python)
        except InvalidSpecifier:  # pip ignores such a demand too.
            return True
        return wanted.contains(platform.python_version(), prereleases=True)


def find(client: Client, name: str, version: str | None, *, is_pinned: bool = False) -> Release:
    """That version, or the one that pip would take. One that `is_pinned` is given as it is now."""
    name = utils.canonicalize_name(name)
    by_version: dict[Version, list[Link]] = defaultdict(list)
    for link in links_in(_index_page(client, name), name):
        by_version[link.version].append(link)
    if not by_version:
        raise InputError("the registry has no wheel or source of this package")
    chosen = _newest(by_version)
    if version:
        try:
            asked = Version(version)
        except InvalidVersion:
            raise releases.no_such_version(chosen) from None
        if asked not in by_version:
            raise releases.no_such_version(chosen)
        chosen = asked
    links = by_version[chosen] if is_pinned else _installable(by_version[chosen])
    return Release(name, str(chosen), tuple(link.file for link in links))


def is_newer(version: str, than: str) -> bool:
    return Version(version) > Version(than)


def links_in(page: Page, name: str) -> list[Link]:
    """The wheels and source distributions of this package that a page of an index lists."""
    text = page.content.decode(errors="replace")
    try:
        if text.lstrip().startswith("{"):
            entries = get(json.loads(text), "files", list)
        else:
            anchors = _Anchors()
            anchors.feed(text)
            entries = anchors.entries
    except (ValueError, RecursionError, AssertionError):  # The last is HTMLParser's.
        raise InputError(releases.UNREADABLE) from None
    links = (_link(entry, page.url, name) for entry in entries)
    return [link for link in links if link]


def _index_page(client: Client, name: str) -> Page:
    """From the first index that has the name, so that no later one can stand in for it."""
    if not client.registries.python:
        raise InputError("this machine’s pip has no package index on the web")
    for mirror in client.registries.python:
        with suppress(NotFound):
            return client.page(f"{mirror.url.rstrip('/')}/{name}/", _ACCEPT)
    raise InputError(releases.UNKNOWN)


def _newest(by_version: dict[Version, list[Link]]) -> Version:
    def preference(version: Version) -> tuple[bool, bool, Version]:
        links = by_version[version]
        is_offered = any(link.yanked is None and link.suits_our_python for link in links)
        return is_offered, not version.is_prerelease, version

    return max(by_version, key=preference)


def _installable(links: list[Link]) -> list[Link]:
    version = links[0].version
    offered = [link for link in links if link.yanked is None]
    if not offered:
        why = "".join(filter(str.isprintable, links[0].yanked or ""))[:200]
        raise InputError(f"its maker has yanked version {version}" + (f": {why!r}" if why else ""))
    if not any(link.suits_our_python for link in offered):
        raise InputError(
            f"version {version} needs Python {offered[0].needs_python[:50]!r}, "
            f"and this machine has {platform.python_version()}"
        )
    return offered


def _link(entry: Any, page_url: str, name: str) -> Link | None:
    file_name = get(entry, "filename", str)
    if not re.fullmatch(PACKAGE_FILE, file_name):
        return None
    ranks = _ranks()
    try:
        if file_name.endswith(".whl"):
            named, version, _, its_tags = utils.parse_wheel_filename(file_name)
            rank = min((ranks[tag] for tag in its_tags if tag in ranks), default=None)
        else:
            named, version = utils.parse_sdist_filename(file_name)
            rank = len(ranks)
    except ValueError:
        return None
    if named != name or not re.fullmatch(VERSION, str(version)):
        return None
    hashes = {key: str(value).lower() for key, value in get(entry, "hashes", dict).items()}
    url = joined(page_url, get(entry, "url", str)).partition("#")[0]
    return Link(
        ListedFile(file_name, url, hashes, rank),
        version,
        needs_python=get(entry, "requires-python", str),
        yanked=get(entry, "yanked", str) if entry.get("yanked") else None,
    )


@cache
def _ranks() -> dict[tags.Tag, int]:
    """The sandbox's Python is the one that runs Rocky, so the same wheels fit both."""
    return {tag: rank for rank, tag in enumerate(dict.fromkeys(tags.sys_tags()))}


class _Anchors(HTMLParser):
    """Reads an index in HTML into the entries that one in JSON has."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[dict[str, Any]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        if tag != "a" or not (link := given.get("href")):
            return
        url, _, fragment = link.partition("#")
        algorithm, _, digest = fragment.partition("=")
        self.entries.append(
            {
                "filename": unquote(url.partition("?")[0].rpartition("/")[2]),
                "url": url,
                "hashes": {algorithm: digest} if digest else {},
                "requires-python": given.get("data-requires-python"),
                "yanked": "data-yanked" in given and (given["data-yanked"] or True),
            }
        )
