"""Starting an audit: getting its files, and planning a journey through them."""

from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from reviews.audits.verbs import planning
from reviews.audits.verbs.access import is_busy, locked_audit
from reviews.audits.verbs.repositories import short_name
from reviews.evidence import snapshots
from reviews.models import Audit, Role, User
from reviews.publishing import blobs
from reviews.publishing.errors import Refused
from reviews.publishing.verbs import jobs
from reviews.publishing.verbs.attempts import Attempt
from reviews.publishing.verbs.common import content_changed, git_hosts, log, require
from reviews.publishing.verbs.deletion import forget_files
from reviews.tool_reviews.content import ReviewContent
from reviews.tool_reviews.verbs.working_copy import WorkingReview
from scoring.formats import InputError, jsontext


def start_audit(*, url: str, ref: str = "", actor: User, now: datetime) -> Audit:
    """Audit a public repository. `ref` wins over one in the URL. A repeat starts nothing new."""
    require(actor, Role.EDITOR)
    jsontext.check_storable({"ref": ref})
    address = snapshots.check_url(url, git_hosts())
    source = {"url": address.url, "ref": ref or address.ref or ""}
    with transaction.atomic():
        unrun = Audit.objects.filter(**source, owner=actor, private=False, run=None, live=None)
        if (audit := unrun.first()) and (audit.archive or is_busy(audit)):
            return audit
        pasted = {"pasted": True} if address.ref and not ref else {}
        return _add(short_name(address.url), source, pasted, actor=actor, now=now)


def audit_review(*, review_id: int, actor: User, now: datetime) -> Audit:
    """Audit the very files that a review is of, unless they have an audit already."""
    require(actor, Role.EDITOR)
    with WorkingReview.locked(review_id) as copy:
        if not can_be_audited(copy.content):
            raise Refused("An audit is of a whole repository. Use the lab for this review.")
        if not (pin := pin_of(copy.content)):
            raise Refused("Pin a snapshot first, or give the repository and commit under Details.")
        if audit := copy.review.audits.filter(ref=pin).first():
            return audit
        if snapshot := copy.content.get("snapshot"):
            source = {"url": snapshot.get("url", ""), "archive": snapshot["archive"], "commit": pin}
        else:
            source = {"url": snapshots.check_url(copy.content["repo"], git_hosts()).url}
        title = short_name(source["url"]) or str(copy.review)
        return _add(title, source | {"ref": pin, "subject": copy.review}, {}, actor=actor, now=now)


def can_be_audited(content: ReviewContent) -> bool:
    """An audit of a repository says nothing of a package, a program or a single folder."""
    subject = snapshots.Subject.within(content.get("snapshot", {}))
    return not (subject.installable or subject.folder or (subject.given and subject.given.program))


def pin_of(content: ReviewContent) -> str:
    """The commit that a review is of, or the hash of its upload. Empty if it names neither."""
    if not can_be_audited(content):
        return ""
    if snapshot := content.get("snapshot"):
        return str(snapshot.get("commit") or snapshot["sha256"])
    return str(content.get("commit", "")) if content.get("repo") else ""


def fetch_again(*, audit_id: int, actor: User, now: datetime) -> None:
    """Move an audit to the commit that its branch or tag points at now."""
    with locked_audit(audit_id, actor) as audit:
        if audit.private or audit.subject_id or not audit.url:
            raise Refused("This audit keeps its commit. Start another for a newer one.")
        if not is_busy(audit):
            jobs.enqueue("fetch_and_plan", {"again": True}, document=audit, actor=actor, now=now)
            log(audit, "asked for the newest commit", actor=actor, now=now)


def fetch_and_plan(attempt: Attempt) -> None:
    audit = Audit.objects.get(jobs=attempt.job)
    try:
        fetched = _fetch(audit, attempt) if audit.url else None
    except InputError:
        if not audit.subject_id or not audit.archive:
            raise
        fetched = None  # The review's own copy will do, though it has no history.
    files = fetched or {"commit": audit.commit, "archive": audit.archive}
    try:
        finish_with_files(attempt, **files)
    finally:
        forget_files([files.get("history", "")])  # unless the audit now uses it


def _fetch(audit: Audit, attempt: Attempt) -> dict[str, Any]:
    if attempt.job.args.get("pasted"):  # A file's URL has its path after the ref.
        audit.ref = snapshots.pasted_ref(audit.url, audit.ref, hosts=git_hosts())
        Audit.objects.filter(pk=audit.pk).update(ref=audit.ref)
    with blobs.scratch() as work:
        clone = snapshots.fetch_clone(
            audit.url, work, ref=audit.ref or None, hosts=git_hosts(), progress=attempt.report
        )
        assert clone.history
        stored = {"archive": blobs.put_tree(clone.folder), "history": blobs.put_tree(clone.history)}
    return stored | {"commit": clone.pin, "place": clone.place}


def finish_with_files(
    attempt: Attempt,
    *,
    commit: str,
    archive: str,
    history: str = "",
    place: snapshots.Place | None = None,
) -> None:
    """Finish a job by giving its audit these files, and a plan for them."""
    attempt.report("Planning")
    seen = Audit.objects.get(jobs=attempt.job)
    choice = planning.choose(seen, blobs.tree(archive))
    with attempt.finishing():
        audit = Audit.objects.get(pk=seen.pk)
        now = timezone.now()
        if audit.plan != seen.plan:
            raise Refused("Someone changed the plan meanwhile. Retry, and their change is kept.")
        if audit.plan and audit.commit == commit and (audit.history or not history):
            log(audit, "found no newer commit", actor=None, now=now)
            return
        audit.commit = commit
        audit.archive = archive
        audit.history = history
        audit.place = place
        audit.run = None
        audit.plan = choice.plan.data()
        audit.plan_note = choice.note
        audit.plan_edited = choice.edited
        content_changed(audit, "planned", f"At {commit[:12]}. {choice.note}", actor=None, now=now)


def _add(
    title: str, source: dict[str, Any], args: dict[str, bool], *, actor: User, now: datetime
) -> Audit:
    audit = Audit.objects.create(
        kind=Audit.KIND,
        slug=Audit.free_slug(title.replace("/", " ")),
        title=title,
        repository=snapshots.identity(source["url"]),
        owner=actor,
        updated_at=now,
        **source,
    )
    log(audit, "created", actor=actor, now=now)
    jobs.enqueue("fetch_and_plan", args, document=audit, actor=actor, now=now)
    return audit
