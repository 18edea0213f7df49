"""What verbs share: checking the role, locking the document, and logging."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime

from django.conf import settings
from django.db import IntegrityError, transaction

from reviews.evidence.snapshots import FORGES
from reviews.models import Document, Event, Role, User
from reviews.publishing.errors import Forbidden, Refused
from scoring.formats import InputError, jsontext

MAX_NOTE = 10_000


def require(actor: User, role: Role) -> None:
    if not actor.holds(role):
        raise Forbidden(f"This needs the {role.value} role.")


@contextmanager
def locked(document_id: int) -> Iterator[Document]:
    """Open a transaction in which nobody else can change the document."""
    with transaction.atomic():
        document = Document.objects.select_for_update().filter(pk=document_id).first()
        if document is None:
            raise Refused("This document no longer exists.")
        yield document


def log(
    document: Document | None, action: str, detail: str = "", *, actor: User | None, now: datetime
) -> None:
    Event.objects.create(document=document, actor=actor, verb=action, detail=detail, at=now)


def save_and_log(
    document: Document, action: str, detail: str = "", *, actor: User | None, now: datetime
) -> None:
    """Save a locked document, and log why."""
    document.updated_at = now
    document.save()
    log(document, action, detail, actor=actor, now=now)


def reopen(document: Document, state: Document.State = Document.State.DRAFT) -> None:
    """Drop any submission, approval and schedule. The caller saves."""
    document.state = state
    document.revision = document.publish_at = document.scheduled_by = None


def content_changed(
    document: Document, action: str, detail: str = "", *, actor: User | None, now: datetime
) -> None:
    """Record a change to a locked document's content, which voids any signature on the old."""
    if document.revision_id:
        signature = "approval" if document.state == Document.State.APPROVED else "submission"
        log(document, f"voided the {signature}", "The content changed.", actor=actor, now=now)
    reopen(document)
    document.edition += 1
    save_and_log(document, action, detail, actor=actor, now=now)


@contextmanager
def unique_slug(slug: str, noun: str) -> Iterator[None]:
    """Turn a clash of slugs inside the block into an `InputError`."""
    try:
        with transaction.atomic():
            yield
    except IntegrityError:
        raise InputError(f"Another {noun} already has the address {slug!r}.") from None


def change_slug(document: Document, slug: str, noun: str) -> None:
    """Change a locked document's slug, which is allowed until it is first published."""
    if slug != document.slug:
        if document.live_id:
            raise InputError(f"A published {noun} keeps its address.")
        with unique_slug(slug, noun):
            Document.objects.filter(pk=document.pk).update(slug=slug)
        document.slug = slug


def written(text: str, *, asking: str) -> str:
    """Return a required note, tidied. `asking` is the error for an empty one."""
    jsontext.check_storable(text)
    if not text.strip():
        raise InputError(asking)
    if len(text) > MAX_NOTE:
        raise InputError(f"A note may have at most {MAX_NOTE:,} characters.")
    return text.strip().replace("\r\n", "\n")


def git_hosts() -> Collection[str]:
    """The hosts that the web may fetch a repository from."""
    return settings.GIT_HOSTS or FORGES
