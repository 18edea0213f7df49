"""Pinning a review to the files that it is of."""

import re
from datetime import datetime
from typing import TypedDict

from django.core.files import File
from django.db import transaction
from django.utils import timezone

from reviews.evidence import snapshots
from reviews.evidence.snapshots import Snapshot
from reviews.evidence.snapshots.limits import amount
from reviews.models import Document, Job, Review, Role, User
from reviews.publishing import blobs
from reviews.publishing.verbs import jobs
from reviews.publishing.verbs.common import git_hosts, locked, log, require
from reviews.tool_reviews.content import ReviewContent, paths, pinning
from reviews.tool_reviews.content.pinning import Pinning
from reviews.tool_reviews.content.records import Pin
from reviews.tool_reviews.verbs import editing, storage
from reviews.tool_reviews.verbs.uploads import file_name
from scoring.formats import InputError


class Wanted(TypedDict, total=False):
    """A snapshot job's arguments. `retest` is the branch to go on watching."""

    url: str
    ref: str
    base: str
    retest: str
    archive: str
    name: str


def start_review(
    *,
    title: str = "",
    url: str = "",
    ref: str = "",
    base: str = "",
    archive: File[bytes] | None = None,
    actor: User,
    now: datetime,
) -> Review:
    """Start a draft from a git URL, from an archive, or from a name alone."""
    require(actor, Role.EDITOR)
    wanted = _wanted(url, ref, base, archive) if url or archive else None
    if not (title or wanted):
        raise InputError("Paste a git URL, choose an archive, or give the tool’s name.")
    name = file_name(archive) if archive else url and snapshots.check_url(url, git_hosts()).url
    content = ReviewContent(title=title, slug=Review.free_slug(title or _name_in(name)))
    with transaction.atomic():
        review = editing.create_review(content=content, actor=actor, now=now)
        if wanted:
            queue_snapshot(review, wanted, actor=actor, now=now)
    return review


def request_snapshot(
    *,
    review_id: int,
    url: str = "",
    ref: str = "",
    base: str = "",
    archive: File[bytes] | None = None,
    actor: User,
    now: datetime,
) -> Job:
    """Have a job pin a review. With a `base`, the diff from it becomes the source `diff`."""
    require(actor, Role.EDITOR)
    wanted = _wanted(url, ref, base, archive)
    with locked(review_id) as document:
        return queue_snapshot(document, wanted, actor=actor, now=now)


def queue_snapshot(document: Document, wanted: Wanted, *, actor: User, now: datetime) -> Job:
    """The newest request wins over any that is still open."""
    open_jobs = document.jobs.filter(kind="snapshot", state__in=Job.OPEN)
    if same := next((job for job in open_jobs if job.args == wanted), None):
        return same
    open_jobs.update(state=Job.State.CANCELLED)
    log(document, "asked for a snapshot", wanted.get("url") or wanted["name"], actor=actor, now=now)
    return jobs.enqueue("snapshot", dict(wanted), document=document, actor=actor, now=now)


def fetch_snapshot(attempt: jobs.Attempt) -> None:
    job, wanted = attempt.job, attempt.job.args
    review = Review.objects.get(pk=job.document_id or 0)
    content = storage.load(review)
    with blobs.scratch() as work:
        if "url" in wanted:
            snapshot = snapshots.fetch(
                wanted["url"],
                work / "tree",
                ref=wanted["ref"] or None,
                base=wanted["base"] or None,
                since=paths.get(content, "snapshot.commit"),
                hosts=git_hosts(),
                progress=attempt.report,
            )
        else:
            archive = blobs.copy_out(wanted["archive"], work)
            snapshot = snapshots.unpack(
                archive, work / "tree", name=wanted["name"], progress=attempt.report
            )
        attempt.report("Storing the files")
        pinned = _stored(snapshot, content, timezone.now(), wanted)
    with attempt.finishing():
        _pin(review, pinned, retest="retest" in wanted, actor=job.created_by, now=timezone.now())


def pin_from_this_machine(*, slug: str, snapshot: Snapshot, now: datetime) -> None:
    """For the command line alone, which may read local paths and any host."""
    review = Review.objects.filter(slug=slug).first()
    pinned = _stored(snapshot, storage.load(review) if review else {}, now, {})
    with transaction.atomic():
        review = review or editing.add_review({"slug": slug}, actor=None, now=now)
        _pin(review, pinned, retest=False, actor=None, now=now)


def _wanted(url: str, ref: str, base: str, archive: File[bytes] | None) -> Wanted:
    if bool(url) == bool(archive):
        raise InputError("Give either a git URL or an archive.")
    if archive:
        if archive.size > (limit := snapshots.LIMITS.download):
            raise InputError(f"{file_name(archive)}: larger than the limit of {amount(limit)}")
        return {"archive": blobs.put(archive), "name": file_name(archive)}
    address = snapshots.check_url(url, git_hosts())
    is_request = (address.ref or "").startswith(("refs/pull/", "refs/merge-requests/"))
    return {"url": url, "ref": ref, "base": base or "HEAD" * is_request}


def _name_in(address: str) -> str:
    name = address.rstrip("/").rpartition("/")[2]
    return re.sub(r"(?i)(-v?\d[\w.]*?)?\.(git|zip|tgz|tar(\.\w+)?)$", "", name)


def _stored(snapshot: Snapshot, content: ReviewContent, now: datetime, wanted: Wanted) -> Pinning:
    pin = Pin(
        sha256=snapshot.content_hash,
        archive=blobs.put_tree(snapshot.folder),
        files=snapshot.files,
        size=snapshot.size,
        taken=timezone.localdate(now).isoformat(),
        url=snapshot.url,
        # A retest fetches one commit, and goes on watching the branch that it came from.
        ref=snapshot.ref or wanted.get("retest") or None,
        commit=snapshot.commit,
        base=wanted.get("base") or None,
        merge_base=snapshot.merge_base,
        diff=None if snapshot.diff is None else blobs.put(snapshot.diff.encode(errors="replace")),
    )
    renames = snapshot.renames or {}
    followed = pinning.follow_quotes(content, blobs.tree(pin.archive), renames)
    return Pinning(pin, snapshots.describe(snapshot.folder), snapshot.provenance, followed, renames)


def _pin(
    review: Review, pinned: Pinning, *, retest: bool, actor: User | None, now: datetime
) -> None:
    def revise(content: ReviewContent) -> ReviewContent:
        content = pinned.applied_to(content)
        return paths.put(content, "change.kind", "retest") if retest else content

    detail = pinned.pin.commit or pinned.pin.sha256
    editing.rewrite(review.pk, revise, "pinned a snapshot", detail, actor, now)
