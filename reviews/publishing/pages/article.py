"""From a frozen revision to all that readers are served of it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from django.template.loader import render_to_string
from django.urls import reverse

from reviews.models import BaseListing, Publication
from reviews.publishing.pages.shell import ORIGIN
from scoring.formats import jsontext


class Article:
    """A revision, arranged for its templates: `KIND.html`, `KIND_head.html` and `card.html`.

    They are in `FEATURE/pages`, and know it by the name of its kind.
    """

    kind: str
    feature: str
    listing: type[BaseListing]

    def __init__(self, frozen: Any) -> None:
        self.frozen = frozen
        self.slug: str = frozen["slug"]
        self.title: str = frozen["title"]

    @cached_property
    def url(self) -> str:
        return reverse(f"public:{self.kind}", args=[self.slug])

    def summary(self) -> dict[str, Any]:
        """What the API says of it in a list."""
        return {"slug": self.slug, "title": self.title, "url": self.url}

    def html(self, shown: Publication | None, history: Sequence[Publication]) -> tuple[str, str]:
        """The head and body of one version's page. A preview has no publication to show."""
        is_live = shown is not None and shown.number == len(history)
        context = {
            self.kind: self,
            "publication": shown,
            "history": history,
            "is_live": is_live,
            "structured": self.structured_data(history) if is_live else "",
            "origin": ORIGIN,
        }
        name = f"{self.feature}/pages/{self.kind}"
        head = render_to_string(f"{name}_head.html", context)
        return head, render_to_string(f"{name}.html", context)

    def structured_data(self, history: Sequence[Publication]) -> str:
        """JSON-LD for the live page's head."""
        return ""

    def fill(self, row: Any, live: Publication, whole: str) -> None:
        """Set the listing's own columns. `whole` is the JSON of the publication."""

    def store(self, row: Any) -> None:
        row.save(force_insert=True)

    @classmethod
    def listed(cls, history: Sequence[Publication]) -> Callable[[], None]:
        """Render the last publication at once, so that it all agrees. The result stores it."""
        live = history[-1]
        article = cls(next(p.approval for p in reversed(history) if p.approval).revision.data)
        row = cls.listing(slug=article.slug, retracted=live.is_retraction)
        if live.is_retraction:
            article.title = readable_title(cls, history)
            row.head, row.body = notice(article.title, article.url, live, history)
            whole = {"detail": f"This {cls.kind} was retracted.", **imprint(live)}
        else:
            row.head, row.body = article.html(live, history)
            about = {cls.kind: article, "publication": live}
            row.card = render_to_string(f"{cls.feature}/pages/card.html", about)
            summary = article.summary() | {"published_at": live.at.isoformat()}
            row.summary_json = jsontext.dumps(summary)
            whole = summary | {"history": list(map(imprint, history)), "revision": article.frozen}
        article.fill(row, live, jsontext.dumps(whole))

        def store() -> None:
            row.publication = live
            cls.listing._default_manager.filter(slug=article.slug).delete()
            article.store(row)

        return store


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
    withheld = publication.withheld
    approval = publication.approval
    return {
        "version": publication.number,
        "kind": str(publication.kind),
        "note": "" if withheld else publication.note,
        "published_at": publication.at.isoformat(),
        "approval": approval
        and {
            "sha256": approval.sha256,
            "mode": str(approval.mode),
            "submitted_by": approval.submitter_name or None,
            "approved_by": approval.approver_name or None,
            "at": approval.at.isoformat(),
        },
    } | (
        {"withheld": {"reason": withheld.reason, "at": withheld.at.isoformat()}} if withheld else {}
    )
