"""Pinning a review to the files that it is of."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import TypedDict

from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from reviews.evidence import snapshots
from reviews.evidence.snapshots import Snapshot
from reviews.evidence.snapshots.limits import amount
from reviews.models import Document, Job, Review, Role, User
from reviews.publishing import blobs
from reviews.publishing.verbs import jobs
from reviews.publishing.verbs.attempts import Attempt
from reviews.publishing.verbs.common import git_hosts, locked, log, require
from reviews.publishing.verbs.deletion import forget_files
from reviews.tool_reviews.content import ReviewContent, paths, pinning, subject
from reviews.tool_reviews.content.pinning import Pinning
from reviews.tool_reviews.content.records import Pin
from reviews.tool_reviews.extensions import extensions
from reviews.tool_reviews.verbs import checking, editing, storage
from reviews.tool_reviews.verbs.uploads import file_name
from reviews.tool_reviews.verbs.working_copy import WorkingReview
from scoring.formats import InputError, jsontext


class Wanted(TypedDict, total=False):
    """A snapshot job's arguments. `retest` is the branch to go on watching."""

    url: str
    ref: str
    base: str
    retest: str
    as_tested: bool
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
    once: str = "",
) -> Review:
    """Start a draft from a git URL, from an archive, or from a name alone.

    The same request again gives the same draft: always with the same `once`, which names the page
    that asked, and without one for as long as the draft is untouched.
    """
    require(actor, Role.EDITOR)
    wanted = _wanted(url, ref, base, archive) if url or archive else None
    if not (title or wanted):
        raise InputError("Paste a git URL, choose an archive, or give the tool’s name.")
    name = file_name(archive) if archive else url and snapshots.check_url(url, git_hosts()).url
    request = jsontext.fingerprint([once, title, wanted])
    with transaction.atomic():
        User.objects.select_for_update().get(pk=actor.pk)
        same = Review.objects.filter(owner=actor, started_as=request)
        if repeated := (same if once else same.filter(edition=0)).first():
            return repeated
        content = ReviewContent(title=title, slug=Review.free_slug(title or _name_in(name)))
        review = editing.create_review(
            content=content | {"repo": url and name}, actor=actor, now=now
        )
        Review.objects.filter(pk=review.pk).update(started_as=request)
        if wanted:
            queue_snapshot(review, wanted, actor=actor, now=now)
    return review


def reviews_of(url: str) -> QuerySet[Review]:
    """The reviews of a repository, given the address of any page about it."""
    with suppress(InputError):
        url = snapshots.check_url(url, None).url
    return Review.objects.filter(repository=snapshots.identity(url)).exclude(repository="")


def request_snapshot(
    *,
    review_id: int,
    url: str = "",
    ref: str = "",
    base: str = "",
    archive: File[bytes] | None = None,
    actor: User,
    now: datetime,
    as_tested: bool = False,
) -> Job:
    """Have a job pin a review. With a `base`, the diff from it becomes the source `diff`.

    `as_tested` says that the measurements were taken on these files, and not on the pinned ones.
    """
    require(actor, Role.EDITOR)
    wanted = _wanted(url, ref, base, archive) | ({"as_tested": True} if as_tested else {})
    with locked(review_id) as document:
        return queue_snapshot(document, wanted, actor=actor, now=now)


def queue_snapshot(document: Document, wanted: Wanted, *, actor: User, now: datetime) -> Job:
    """Queue a snapshot job, and cancel any that is still open."""
    open_jobs = document.jobs.filter(kind="snapshot", state__in=Job.OPEN)
    if same := next((job for job in open_jobs if job.args == wanted), None):
        return same
    open_jobs.update(state=Job.State.CANCELLED)
    log(document, "asked for a snapshot", wanted.get("url") or wanted["name"], actor=actor, now=now)
    return jobs.enqueue("snapshot", dict(wanted), document=document, actor=actor, now=now)


def fetch_snapshot(attempt: Attempt) -> None:
    job = attempt.job
    wanted = attempt.job.args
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
                to_run=True,
                hosts=git_hosts(),
                progress=attempt.report,
            )
        else:
            archive = blobs.copy_out(wanted["archive"], work)
            snapshot = snapshots.unpack(
                archive, work / "tree", name=wanted["name"], progress=attempt.report
            )
        attempt.report("Storing the files")
        pin = _prepared(snapshot, content, wanted, job.created_by, timezone.now())
    with attempt.finishing():
        pin(review.pk)


def pin_from_this_machine(*, slug: str, snapshot: Snapshot, now: datetime) -> None:
    """Pin a review at once. For the command line alone, which may read any path or host."""
    review = Review.objects.filter(slug=slug).first()
    pin = _prepared(snapshot, storage.load(review) if review else {}, {}, None, now)
    with transaction.atomic():
        pin((review or editing.add_review({"slug": slug}, actor=None, now=now)).pk)


def _wanted(url: str, ref: str, base: str, archive: File[bytes] | None) -> Wanted:
    if bool(url) == bool(archive):
        raise InputError("Give either a git URL or an archive.")
    if archive:
        if archive.size > (limit := snapshots.LIMITS.download):
            raise InputError(f"{file_name(archive)}: larger than the limit of {amount(limit)}")
        return {"archive": blobs.put(archive), "name": file_name(archive)}
    address = snapshots.check_url(url, git_hosts())
    is_request = (address.ref or "").startswith(("refs/pull/", "refs/merge-requests/"))
    if is_request and not base:
        base = "HEAD"
    return {"url": url, "ref": ref, "base": base}


def _name_in(address: str) -> str:
    name = address.rstrip("/").rpartition("/")[2]
    return re.sub(r"(?i)(-v?\d[\w.]*?)?\.(git|zip|tgz|tar(\.\w+)?)$", "", name)


def _stored(snapshot: Snapshot, now: datetime, wanted: Wanted) -> Pin:
    return Pin(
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
        history=blobs.put_tree(snapshot.history) if snapshot.history else None,
    )


def _prepared(
    snapshot: Snapshot, seen: ReviewContent, wanted: Wanted, actor: User | None, now: datetime
) -> Callable[[int], None]:
    """Do the slow work of pinning, and return a function that applies it to a review."""
    pin = _stored(snapshot, now, wanted)
    about = snapshots.describe(snapshot.folder)
    tags = snapshot.tags or {}
    plain = Pinning(pin, about, snapshot.provenance, {}, snapshot.renames or {})
    said = subject.description_of(about, pin.commit, tags)

    def following(content: ReviewContent) -> Pinning:
        old = checking.pinned_tree(content.get("snapshot", {}))
        moving = replace(plain, about_before=snapshots.describe(old.root) if old else None)
        return pinning.following(moving, content, old, blobs.tree(pin.archive), snapshot.diff or "")

    prepared = following(seen)

    def apply(review_id: int) -> None:
        with WorkingReview.locked(review_id) as copy:
            review = copy.review
            before = copy.content
            # A finding may have been redacted while the files were fetched.
            same = all(before.get(k) == seen.get(k) for k in ("claims", "findings", "snapshot"))
            moving = prepared if same else following(before)
            as_tested = wanted.get("as_tested", False) and not review.live_id
            after = replace(moving, as_tested=as_tested).applied_to(before)
            if (old := before.get("snapshot")) and old["sha256"] != pin.sha256 and not as_tested:
                review.uploads.filter(commit="").update(commit=old.get("commit") or old["sha256"])
            review.about = subject.facts({} if as_tested else copy.facts, said, tags)
            if snapshot.omissions:
                review.about["omissions"] = snapshot.omissions
            review.save(update_fields=["about"])
            if "retest" in wanted:
                after = paths.put(after, "change.kind", "retest")
            copy = editing.save_content(
                copy, after, "pinned a snapshot", pin.commit or pin.sha256, actor, now
            )
            if old and old["sha256"] != pin.sha256:
                for extension in extensions():
                    extension.after_retest(copy, actor, now)
            # The review may have kept the history that it had.
            transaction.on_commit(lambda: forget_files([pin.history or ""]))

    return apply
