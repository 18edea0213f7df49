"""What readers are told of a document's versions, and of those that were taken back."""

from collections.abc import Sequence
from typing import Any

from django.template.loader import render_to_string

from reviews.models import Publication
from reviews.publishing.pages.article import Article


def notice(
    title: str, url: str, shown: Publication, history: Sequence[Publication]
) -> tuple[str, str]:
    """The head and body that stand in for a retracted document, or for a withheld version."""
    context = {"title": title, "url": url, "publication": shown, "history": history}
    head = render_to_string("publishing/pages/retracted_head.html", context)
    return head, render_to_string("publishing/pages/retracted.html", context)


def readable_title(article: type[Article], history: Sequence[Publication]) -> str:
    """The newest title that is not withheld, or else the address."""
    revision = next((each.readable for each in reversed(history) if each.readable), None)
    return article(revision.data).title if revision else history[0].document.slug


def imprint(publication: Publication) -> dict[str, Any]:
    """Who signed a publication, and when. Its note is withheld along with it."""
    data: dict[str, Any] = {
        "version": publication.number,
        "kind": str(publication.kind),
        "note": publication.note,
        "published_at": publication.at.isoformat(),
        "approval": None,
    }
    if approval := publication.approval:
        data["approval"] = {
            "sha256": approval.sha256,
            "mode": str(approval.mode),
            "submitted_by": approval.submitter_name or None,
            "approved_by": approval.approver_name or None,
            "at": approval.at.isoformat(),
        }
    if withheld := publication.withheld:
        data["note"] = ""
        data["withheld"] = {"reason": withheld.reason, "at": withheld.at.isoformat()}
    return data
