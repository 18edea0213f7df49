"""Refusing an action from a page that is out of date."""

from django.utils import timezone
from django.utils.formats import date_format

from reviews.models import Document
from reviews.publishing.errors import Refused
from reviews.publishing.kinds import kind_of


def standing(document: Document) -> str:
    """Encode what is submitted, approved, scheduled and live. A form sends it back as `seen`."""
    approved = document.state == Document.State.APPROVED
    due = document.publish_at and document.publish_at.timestamp()
    parts = (document.revision_id, approved, due, document.live_id)
    return "-".join(f"{part or 0:.0f}" for part in (*parts, kind_of(document).rules_version()))


def require_seen(document: Document, seen: str) -> None:
    """Raise `Refused` if the document is no longer as `seen`. An empty `seen` always passes."""
    if not seen or seen == (now := standing(document)):
        return
    only_rules = seen.rpartition("-")[0] == now.rpartition("-")[0]
    news = "the weights have changed" if only_rules else _news(document)
    raise Refused(f"Nothing was done: since you opened this page, {news}. Load the page again.")


def _news(document: Document) -> str:
    if document.publish_at:
        when = date_format(timezone.localtime(document.publish_at), "j M Y, H:i T")
        return f"it was approved and scheduled for {when}"
    if document.revision_id:
        is_approved = document.state == Document.State.APPROVED
        return "it was approved" if is_approved else "it was submitted for approval"
    if document.live and document.state == Document.State.SETTLED:
        if document.is_live:
            return f"version {document.live.number} was published"
        return "it was retracted"
    return "its submission or its published version has changed"
