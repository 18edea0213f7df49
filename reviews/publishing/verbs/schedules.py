"""Calling off a schedule whose revision can no longer be published."""

from datetime import datetime

from reviews.models import Document, Revision
from reviews.publishing.errors import Refused
from reviews.publishing.kinds import kind_of
from reviews.publishing.verbs import notify, withheld
from reviews.publishing.verbs.common import locked, reopen, save_and_log


def require_publishable(document: Document, revision: Revision) -> None:
    """Refuse an approved revision if what it rests on has been taken back since."""
    kind_of(document).require_it_holds(revision)
    if repeat := next(withheld.blockers(document, revision.data), None):
        raise Refused(repeat.message)
    if withheld.files_repeat_it(document, revision.data):
        raise Refused("One of its public files repeats what another review keeps from readers.")


def recheck_schedules(*, now: datetime) -> None:
    """Call off each schedule that would fail. Call this after a publication or a retraction."""
    for document in Document.objects.filter(publish_at__isnull=False).select_related("revision"):
        assert document.revision
        try:
            require_publishable(document, document.revision)
        except Refused as refusal:
            call_off(document, str(refusal), now=now)


def call_off(read: Document, why: str, *, now: datetime) -> None:
    """Send a scheduled document back to its authors, unless someone has dealt with it since."""
    with locked(read.pk) as document:
        if (document.revision_id, document.publish_at) != (read.revision_id, read.publish_at):
            return
        note = f"It will not be published on schedule. {why}"
        notify.authors(document, "sent back", note, actor=None, now=now)
        reopen(document)
        document.sent_back = True
        save_and_log(document, "sent back", note, actor=None, now=now)
