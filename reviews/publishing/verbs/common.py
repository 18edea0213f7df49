"""What verbs share: checking the role, locking the document, logging the step."""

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
    """A transaction in which nobody else can change the document."""
    with transaction.atomic():
        document = Document.objects.select_for_update().filter(pk=document_id).first()
        if document is None:
            raise Refused("This document no longer exists.")
        yield document


def log(
    document: Document | None, verb: str, detail: str = "", *, actor: User | None, now: datetime
) -> None:
    Event.objects.create(document=document, actor=actor, verb=verb, detail=detail, at=now)


def step(
    document: Document, verb: str, detail: str = "", *, actor: User | None, now: datetime
) -> None:
    """Save a locked document, and log why."""
    document.updated_at = now
    document.save()
    log(document, verb, detail, actor=actor, now=now)


def reopen(document: Document, state: Document.State = Document.State.DRAFT) -> None:
    """Drop any submission, approval and schedule. The caller saves."""
    document.state = state
    document.revision = document.publish_at = document.scheduled_by = None


def content_changed(
    document: Document, verb: str, detail: str = "", *, actor: User | None, now: datetime
) -> None:
    """Record a change to a locked document's content, which voids any signature on the old."""
    if document.revision_id:
        signature = "approval" if document.state == Document.State.APPROVED else "submission"
        log(document, f"voided the {signature}", "The content changed.", actor=actor, now=now)
    reopen(document)
    document.edition += 1
    step(document, verb, detail, actor=actor, now=now)


@contextmanager
def claiming(slug: str, noun: str) -> Iterator[None]:
    try:
        with transaction.atomic():
            yield
    except IntegrityError:
        raise InputError(f"Another {noun} already has the address {slug!r}.") from None


def readdress(document: Document, slug: str, noun: str) -> None:
    """A locked document's address may change until it is first published."""
    if slug != document.slug:
        if document.live_id:
            raise InputError(f"A published {noun} keeps its address.")
        with claiming(slug, noun):
            Document.objects.filter(pk=document.pk).update(slug=slug)
        document.slug = slug


def written(text: str, *, asking: str) -> str:
    """A note that a step cannot do without."""
    jsontext.check_storable(text)
    if not text.strip():
        raise InputError(asking)
    if len(text) > MAX_NOTE:
        raise InputError(f"A note may have at most {MAX_NOTE:,} characters.")
    return text.strip().replace("\r\n", "\n")


def git_hosts() -> Collection[str]:
    """The hosts that the web may fetch a repository from."""
    return settings.GIT_HOSTS or FORGES
