"""Making an approved revision public, now or later, and retracting it."""

import hashlib
import logging
from collections.abc import Callable
from datetime import datetime, timedelta
from importlib.resources import files
from operator import attrgetter
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from reviews.models import Approval, Document, Publication, Role, Site, User
from reviews.publishing.errors import Forbidden, Refused
from reviews.publishing.kinds import kind_of
from reviews.publishing.verbs import approval as signing
from reviews.publishing.verbs import notify
from reviews.publishing.verbs.common import locked, log, reopen, require, step, written
from scoring.formats import InputError

logger = logging.getLogger(__name__)

State = Document.State

MAX_DELAY = timedelta(days=36_525)

_standing = attrgetter("edition", "state", "revision_id", "live_id", "publish_at")


def publish(
    *, document_id: int, sha256: str, actor: User, now: datetime, at: datetime | None = None
) -> None:
    """Publish the approved revision that has this hash: now, or at a later time."""
    require(actor, Role.EDITOR)
    _require_future(at, now)
    seen = _read(document_id)
    if signing.names_what_is_live(seen, sha256):
        return
    approval = _approval(seen, sha256)
    if at is None:
        _publish(seen, approval, actor=actor, now=now)
        return
    with locked(document_id) as document:
        _approval(document, sha256)
        _schedule(document, at, actor=actor, now=now)


def publish_alone(
    *,
    document_id: int,
    actor: User,
    now: datetime,
    sha256: str | None = None,
    at: datetime | None = None,
) -> None:
    """Solo mode's one step. Readers are told that no second person approved."""
    require(actor, Role.APPROVER)
    if not Site.current().solo:
        raise Forbidden("Solo mode is off, so a second person must approve.")
    _require_future(at, now)
    _sign_alone(document_id, actor, now, sha256, at)


def publish_imported(*, document_id: int, now: datetime) -> None:
    """Publish work that was approved elsewhere. Readers are told that it was imported."""
    _sign_alone(document_id, None, now, None, None)


def unschedule(*, document_id: int, actor: User, now: datetime) -> None:
    require(actor, Role.EDITOR)
    with locked(document_id) as document:
        if document.publish_at:
            document.publish_at = document.scheduled_by = None
            step(document, "cancelled the schedule", actor=actor, now=now)


def publish_due(*, now: datetime) -> None:
    for document_id in Document.objects.filter(publish_at__lte=now).values_list("pk", flat=True):
        seen = _read(document_id)
        if not (seen.revision and seen.publish_at and seen.publish_at <= now):
            continue
        try:
            _publish(seen, seen.revision.approval, actor=seen.scheduled_by, now=now)
        except Refused as refusal:
            logger.warning("%s was not published on schedule: %s", seen.slug, refusal)
        except Exception:
            # One document that cannot be published must not hold up those behind it.
            logger.exception("%s could not be published on schedule", seen.slug)


def retract(*, document_id: int, note: str, actor: User, now: datetime) -> None:
    """Replace what is live with a notice. Anything approved beforehand must be approved again."""
    require(actor, Role.APPROVER)
    note = written(note, asking="Tell readers why it is retracted.")
    seen = _read(document_id)
    if seen.live is None:
        raise Refused("Nothing has been published yet.")
    if seen.live.is_retraction:
        _require_repeat(seen.live, note)
        return
    notice = Publication(kind=Publication.Kind.RETRACTION, note=note, by=actor, at=now)
    store = _render(seen, notice)
    with locked(document_id) as document:
        if document.live and document.live != seen.live:
            _require_repeat(document.live, note)
            return
        notice.save()
        store()
        document.live = notice
        notify.authors(document, "retracted", note, actor=actor, now=now)
        if document.revision_id:
            reopen(document)
        step(document, "retracted", note, actor=actor, now=now)


def rebuild_listings(*, force: bool = False) -> int:
    """Render every listing again if Rocky's pages have changed. Returns how many were."""
    stamp = _rendering_stamp()
    if Site.current().rendered_with == stamp and not force:
        return 0
    published = list(Document.objects.filter(live__isnull=False).values_list("pk", flat=True))
    for document_id in published:
        with locked(document_id) as document:
            kind_of(document).render(document, history(document))()
    Site.objects.update_or_create(defaults={"rendered_with": stamp})
    return len(published)


def history(document: Document) -> list[Publication]:
    return list(Publication.objects.filter(document=document).signed())


def _require_repeat(live: Publication, note: str) -> None:
    if not live.is_retraction:
        raise Refused("A new version was just published. Read it before you retract.")
    if live.note != note:
        raise Refused(f"It has already been retracted, with this note: {live.note}")


def _read(document_id: int) -> Document:
    related = Document.objects.select_related("revision__approval", "live__approval")
    return related.get(pk=document_id)


def _approval(document: Document, sha256: str) -> Approval:
    revision = signing.under_review(document, sha256)
    if document.state != State.APPROVED:
        raise Refused("This revision has not been approved yet.")
    return revision.approval


def _sign_alone(
    document_id: int, actor: User | None, now: datetime, sha256: str | None, at: datetime | None
) -> None:
    seen = _read(document_id)
    if seen.state == State.SETTLED:
        return
    revision = signing.new_revision(seen, sha256=sha256, actor=actor, now=now)
    approval = Approval(
        revision=revision,
        sha256=revision.sha256,
        mode=Approval.Mode.SOLO if actor else Approval.Mode.IMPORTED,
        submitter=actor,
        submitter_name=str(actor or ""),
        at=now,
    )
    if at is None:
        _publish(seen, approval, actor=actor, now=now)
        return
    with signing.unchanged(seen) as document:
        if document.publish_at != at and document.state != State.SETTLED:
            _sign(document, approval, actor=actor, now=now)
            _schedule(document, at, actor=actor, now=now)


def _sign(document: Document, approval: Approval, *, actor: User | None, now: datetime) -> None:
    approval.revision.save()
    approval.save()
    document.state, document.revision = State.APPROVED, approval.revision
    detail = f"Revision {approval.revision}, {approval.mode}"
    log(document, "signed without a second person", detail, actor=actor, now=now)


def _publish(seen: Document, approval: Approval, *, actor: User | None, now: datetime) -> None:
    change = approval.revision.data.get("change", {})
    publication = Publication(
        approval=approval,
        kind=change["kind"] if seen.live_id else Publication.Kind.FIRST,
        note=change.get("note", ""),
        by=actor,
        at=now,
    )
    store = _render(seen, publication)
    with locked(seen.pk) as document:
        if signing.names_what_is_live(document, approval.sha256):
            return
        if _standing(document) != _standing(seen):
            raise Refused(signing.STALE)
        if approval.pk is None:
            _sign(document, approval, actor=actor, now=now)
        publication.save()
        store()
        notify.authors(document, "published", actor=actor, now=now)
        reopen(document, State.SETTLED)
        document.live, document.sent_back = publication, False
        detail = f"{publication}, revision {approval.revision}"
        step(document, "published", detail, actor=actor, now=now)
        kind_of(document).settle(document)


def _render(document: Document, publication: Publication) -> Callable[[], None]:
    earlier = history(document)
    publication.document, publication.number = document, len(earlier) + 1
    return kind_of(document).render(document, [*earlier, publication])


def _schedule(document: Document, at: datetime, *, actor: User | None, now: datetime) -> None:
    if document.publish_at != at:
        document.publish_at, document.scheduled_by = at, actor
        when = f"For {timezone.localtime(at):%Y-%m-%d %H:%M %Z}"
        step(document, "scheduled", when, actor=actor, now=now)


def _require_future(at: datetime | None, now: datetime) -> None:
    if at is not None and at <= now:
        raise InputError("That time has passed. Choose a later one, or publish now.")
    if at is not None and at > now + MAX_DELAY:
        raise InputError("Choose a time within the next 100 years.")


def _rendering_stamp() -> str:
    """A hash of the code and templates that listings are made with."""
    code = Path(str(files("reviews")))
    sources = [
        *code.glob("*/pages/**/*.py"),
        *code.glob("publishing/listings/*.py"),
        *settings.TEMPLATE_DIR.glob("*/pages/**/*.*"),
    ]
    digest = hashlib.sha256(timezone.get_default_timezone_name().encode())
    for path in sorted(sources):
        digest.update(path.read_bytes())
    return digest.hexdigest()
