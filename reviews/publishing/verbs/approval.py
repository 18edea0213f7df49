"""Submitting, approving and sending back: the two signatures on a revision."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from reviews.models import Approval, Comment, Document, Revision, Role, User
from reviews.publishing.errors import Blocked, Forbidden, Refused
from reviews.publishing.kinds import kind_of
from reviews.publishing.verbs import notify
from reviews.publishing.verbs.common import locked, log, reopen, require, save_and_log, written
from reviews.publishing.verbs.outdated import require_seen
from scoring.formats import InputError

State = Document.State

STALE = "The content has changed since you loaded it. Read the changes, then try again."


def submit(*, document_id: int, actor: User, now: datetime, sha256: str | None = None) -> None:
    """Freeze the working copy. `sha256`, if given, is the hash of what the submitter saw."""
    require(actor, Role.EDITOR)
    seen = Document.objects.get(pk=document_id)
    if seen.revision:
        _require_hash(seen.revision.sha256, sha256)
        return
    revision = new_revision(seen, sha256=sha256, actor=actor, now=now)
    with unchanged(seen) as document:
        if document.revision_id:
            return
        revision.save()
        document.state = State.IN_REVIEW
        document.revision = revision
        document.sent_back = False
        save_and_log(document, "submitted", f"Revision {revision}", actor=actor, now=now)
        notify.approvers(document, "submitted", actor=actor, now=now)


def approve(*, document_id: int, sha256: str, actor: User, now: datetime, seen: str = "") -> None:
    """Countersign the revision that has this hash, and no other."""
    require(actor, Role.EDITOR)
    with locked(document_id) as document:
        if names_what_is_live(document, sha256):
            return
        revision = under_review(document, sha256)
        if why_not := why_not_approver(document, actor):
            raise Forbidden(why_not)
        if document.state == State.APPROVED:
            return
        require_seen(document, seen)
        Approval.objects.create(
            revision=revision,
            sha256=revision.sha256,
            mode=Approval.Mode.COUNTERSIGNED,
            submitter=revision.submitted_by,
            submitter_name=str(revision.submitted_by or ""),
            approver=actor,
            approver_name=actor.name,
            at=now,
        )
        document.state = State.APPROVED
        save_and_log(document, "approved", f"Revision {revision}", actor=actor, now=now)
        notify.authors(document, "approved", actor=actor, now=now)


def send_back(
    *, document_id: int, sha256: str, note: str, actor: User, now: datetime, seen: str = ""
) -> None:
    require(actor, Role.EDITOR)
    note = written(note, asking="Say what should change.")
    with locked(document_id) as document:
        last = document.events.filter(verb="sent back").first()
        if document.sent_back and last and (last.actor, last.detail) == (actor, note):
            return
        under_review(document, sha256)
        if why_not := why_not_approver(document, actor):
            raise Forbidden(why_not)
        require_seen(document, seen)
        notify.authors(document, "sent back", note, actor=actor, now=now)
        reopen(document)
        document.sent_back = True
        save_and_log(document, "sent back", note, actor=actor, now=now)


def withdraw(*, document_id: int, actor: User, now: datetime, seen: str = "") -> None:
    """Take a submission back, with any approval and schedule."""
    require(actor, Role.EDITOR)
    with locked(document_id) as document:
        if document.state != State.DRAFT:
            require_seen(document, seen)
        if document.revision_id:
            reopen(document)
            save_and_log(document, "withdrew the submission", actor=actor, now=now)


def shelve(*, document_id: int, actor: User, now: datetime, seen: str = "") -> None:
    """Take a draft out of the queues. Nothing is deleted, and an edit brings it back."""
    require(actor, Role.EDITOR)
    with locked(document_id) as document:
        require_seen(document, seen)
        if document.state not in (State.SHELVED, State.SETTLED):
            reopen(document, State.SHELVED)
            document.sent_back = False
            save_and_log(document, "shelved", actor=actor, now=now)


def comment(*, document_id: int, section: str, text: str, actor: User, now: datetime) -> None:
    require(actor, Role.EDITOR)
    text = written(text, asking="Write the comment first.")
    if not re.fullmatch(r"[a-z-]{1,20}", section):
        raise InputError("section: should name one of the workspace's tabs")
    with locked(document_id) as document:
        last = document.comments.last()
        if last and (last.author_id, last.section, last.text) == (actor.pk, section, text):
            return
        Comment.objects.create(document=document, section=section, author=actor, text=text, at=now)
        log(document, "commented", text, actor=actor, now=now)
        notify.authors(document, "commented on", text, actor=actor, now=now)


def why_not_approver(document: Document, user: User) -> str | None:
    """Why this person cannot countersign the revision under review, if they cannot.

    The two signers differ, and one of them is an approver: so an author may countersign what an
    approver mended and submitted.
    """
    submitter = document.revision.submitted_by if document.revision else None
    if submitter == user:
        return "You submitted this revision, so someone else must approve it."
    if user.is_approver or (document.owner == user and submitter and submitter.is_approver):
        return None
    return "This needs the approver role."


def new_revision(
    document: Document, *, sha256: str | None, actor: User | None, now: datetime
) -> Revision:
    """Freeze the working copy into an unsaved revision. Raises `Blocked` if it is not ready."""
    if document.private:
        raise Refused("A private document cannot be published.")
    frozen = kind_of(document).freeze(document)
    if frozen.blockers:
        raise Blocked(frozen.blockers)
    _require_hash(frozen.sha256, sha256)
    return Revision(
        document=document,
        text=frozen.text,
        sha256=frozen.sha256,
        score=frozen.score,
        grade=frozen.grade,
        pending=frozen.pending,
        unsafe=frozen.unsafe,
        submitted_by=actor,
        submitted_at=now,
    )


@contextmanager
def unchanged(seen: Document) -> Iterator[Document]:
    """Lock a document, provided that its content and publication are still as they were read."""
    with locked(seen.pk) as document:
        if (document.edition, document.live_id) != (seen.edition, seen.live_id):
            raise Refused(STALE)
        yield document


def under_review(document: Document, sha256: str) -> Revision:
    if document.revision is None:
        raise Refused("Nothing is submitted now. The content changed, or it was taken back.")
    _require_hash(document.revision.sha256, sha256)
    return document.revision


def names_what_is_live(document: Document, sha256: str | None) -> bool:
    """Whether this hash is of the live revision, so that a request for it is a late repeat."""
    approval = document.live.approval if document.live else None
    return document.state == State.SETTLED and approval is not None and approval.sha256 == sha256


def _require_hash(actual: str, seen: str | None) -> None:
    if seen is not None and seen != actual:
        raise Refused(STALE)
