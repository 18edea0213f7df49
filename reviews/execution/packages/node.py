"""An npm package's versions and tarballs, from its registry's document about it."""

import base64
import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from reviews.evidence.manifests import get
from reviews.evidence.snapshots.subjects import VERSION
from reviews.execution.packages import releases
from reviews.execution.packages.client import Client, NotFound, Page, joined
from reviews.execution.packages.releases import ListedFile, Release
from scoring.formats import InputError

_ACCEPT = "application/vnd.npm.install-v1+json, application/json;q=0.8"


def find(client: Client, name: str, version: str | None, *, is_pinned: bool = False) -> Release:
    """That version, or the one that a tag such as `latest` names, unless it `is_pinned`."""
    if not (mirror := client.registries.node):
        raise InputError("this machine has no npm, and so no registry to ask")
    top = mirror.url.rstrip("/")
    try:
        page = client.page(f"{top}/{name.replace('/', '%2F')}", _ACCEPT)
    except NotFound:
        raise InputError(releases.UNKNOWN) from None
    release = release_in(page, name, version, follows_tags=not is_pinned)
    tarball = release.files[0]
    if client.may_reach(tarball.url):
        return release
    # A mirror may pass on the public registry's links. npm then asks the mirror, too.
    url = f"{top}/{name}/-/{tarball.url.rpartition('/')[2]}"
    return replace(release, files=(replace(tarball, url=url),))


def is_newer(version: str, than: str) -> bool:
    """By their numbers. A version with none after a hyphen comes after those that have some."""

    def order(text: str) -> tuple[list[int], bool, list[int]]:
        main, _, early = text.partition("+")[0].partition("-")
        return _numbers(main), not early, _numbers(early)

    return order(version) > order(than)


def release_in(page: Page, name: str, version: str | None, *, follows_tags: bool) -> Release:
    try:
        document = json.loads(page.content)
    except (ValueError, RecursionError):
        raise InputError(releases.UNREADABLE) from None
    versions = get(document, "versions", dict)
    tags = get(document, "dist-tags", dict)
    latest = get(tags, "latest", str)
    if not (versions and re.fullmatch(VERSION, latest)):
        raise InputError("the registry has no version of this package. It may have been withdrawn")
    version = version or latest
    if follows_tags and version not in versions:
        version = get(tags, version, str) or version.removeprefix("v")
    if version not in versions or not re.fullmatch(VERSION, version):
        raise releases.no_such_version(latest)
    listed = get(versions[version], "dist", dict)
    if not (link := get(listed, "tarball", str)):
        raise InputError(releases.UNREADABLE)
    # This is the name that `npm pack` gives.
    file_name = f"{name.removeprefix('@').replace('/', '-')[:180]}-{version}.tgz"
    return Release(name, version, (ListedFile(file_name, joined(page.url, link), _hashes(listed)),))


def _hashes(listed: dict[str, Any]) -> dict[str, str]:
    hashes = {}
    if sha1 := get(listed, "shasum", str):
        hashes["sha1"] = sha1.lower()
    for each in get(listed, "integrity", str).split():
        algorithm, _, digest = each.partition("-")
        with suppress(ValueError):
            hashes[algorithm] = base64.b64decode(digest).hex()
    return hashes


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]+", text)]
