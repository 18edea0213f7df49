"""Taking a snapshot of what an editor asked for, and storing its files."""

import re
from datetime import datetime
from pathlib import Path
from typing import TypedDict
from urllib.parse import urlsplit

from django.core.files import File
from django.utils import timezone

from reviews.evidence import snapshots
from reviews.evidence.snapshots import Progress, Snapshot
from reviews.evidence.snapshots.addresses import MAX_URL
from reviews.evidence.snapshots.limits import amount
from reviews.evidence.snapshots.parts import check_folder
from reviews.execution import packages
from reviews.publishing import blobs
from reviews.publishing.verbs.common import git_hosts
from reviews.tool_reviews.content.records import Pin
from reviews.tool_reviews.verbs.uploads import file_name
from scoring.formats import InputError


class Wanted(TypedDict, total=False):
    """A snapshot job's arguments.

    `url` is a repository's or a package's, and `retest` is the branch to go on watching.
    """

    url: str
    ref: str
    base: str
    folder: str
    retest: str
    as_tested: bool
    archive: str
    name: str
    address: str


def wanted(
    *, url: str, ref: str, base: str, folder: str, archive: File[bytes] | None, address: str
) -> Wanted:
    """Check what was asked for, and store any file. Raises `InputError`."""
    if bool(url) == bool(archive):
        raise InputError("Give either a repository or a package, or else a file.")
    within: Wanted = {"folder": check_folder(folder) or "."} if folder else {}
    if archive:
        return _of_a_file(archive, address) | within
    if asked := packages.asked_for(url):
        if ref or base or folder:
            raise InputError(
                f"A package has no branch, base or folder. For one version, write "
                f"{asked.registry}:{asked.name}@VERSION."
            )
        return {"url": str(asked)}
    if re.fullmatch(r"@?[\w.-]+(/[\w.-]+)?(@\S+)?", url):
        raise InputError(
            "Say where it is: a repository’s https:// address, or pypi:NAME or npm:NAME."
        )
    pasted = snapshots.check_url(url, git_hosts()).ref or ""
    if pasted.startswith(("refs/pull/", "refs/merge-requests/")) and not base:
        base = "HEAD"
    return Wanted(url=url, ref=ref, base=base) | within


def repository_of(asked: Wanted) -> str:
    if "url" not in asked or packages.asked_for(asked["url"]):
        return ""
    return snapshots.check_url(asked["url"], git_hosts()).url


def likely_name(asked: Wanted) -> str:
    """What to call a review until its files have been read."""
    if package := packages.asked_for(asked.get("url", "")):
        return package.name.rpartition("/")[2]
    name = (repository_of(asked) or asked["name"]).rstrip("/").rpartition("/")[2]
    name = re.sub(r"(?i)(-v?\d[\w.]*?)?\.(git|zip|tgz|tar(\.\w+)?)$", "", name)
    folder = asked.get("folder", "")
    if "url" in asked and not folder:
        address = snapshots.check_url(asked["url"], git_hosts())
        folder = (address.ref or "").partition("/")[2] if address.shows_a_tree else ""
    return f"{name} {folder.rpartition('/')[2]}".strip(" .")


def take(
    asked: Wanted, work: Path, *, since: str | None, to_run: bool, progress: Progress
) -> Snapshot:
    """Write it in the folder `work`. `since` is a repository's commit that was pinned before."""
    if "url" not in asked:
        return snapshots.take_file(
            blobs.copy_out(asked["archive"], work),
            work / "tree",
            name=asked["name"],
            address=asked.get("address", ""),
            folder=asked.get("folder"),
            progress=progress,
        )
    if package := packages.asked_for(asked["url"]):
        return packages.fetch(package, work / "tree", progress=progress)
    return snapshots.fetch(
        asked["url"],
        work / "tree",
        ref=asked["ref"] or None,
        folder=asked.get("folder"),
        base=asked["base"] or None,
        since=since,
        to_run=to_run,
        hosts=git_hosts(),
        progress=progress,
    )


def stored(snapshot: Snapshot, asked: Wanted, now: datetime) -> Pin:
    """Store all that the desk and the lab need of a snapshot."""
    if snapshot.file and snapshot.subject.installable:
        with snapshot.file.open("rb") as file:
            blobs.put(file)
    is_more = snapshot.subfolder or snapshot.fetched_submodules
    return Pin(
        **dict(snapshot.subject),
        sha256=snapshot.content_hash,
        archive=blobs.put_tree(snapshot.folder),
        files=snapshot.files,
        size=snapshot.size,
        taken=timezone.localdate(now).isoformat(),
        # A retest fetches one commit, and goes on watching the branch that it came from.
        ref=snapshot.ref or asked.get("retest") or None,
        commit=snapshot.commit,
        base=asked.get("base") or None,
        merge_base=snapshot.merge_base,
        diff=None if snapshot.diff is None else blobs.put(snapshot.diff.encode(errors="replace")),
        history=blobs.put_tree(snapshot.history) if snapshot.history else None,
        whole=blobs.put_tree(snapshot.whole) if snapshot.whole and is_more else None,
        submodules=snapshot.fetched_submodules or None,
    )


def _of_a_file(file: File[bytes], address: str) -> Wanted:
    name = file_name(file)
    if file.size > (limit := snapshots.LIMITS.download):
        raise InputError(f"{name}: larger than the limit of {amount(limit)}")
    if address and not _is_a_public_address(address):
        raise InputError(
            "Where the file came from should be an https:// address, with no login in it."
        )
    found: Wanted = {"archive": blobs.put(file), "name": name}
    return found | {"address": address} if address else found


def _is_a_public_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
    except ValueError:
        return False
    is_plain = len(address) <= MAX_URL and address.isprintable() and " " not in address
    is_web = parts.scheme in ("https", "http") and bool(parts.hostname)
    return is_plain and is_web and "@" not in parts.netloc
