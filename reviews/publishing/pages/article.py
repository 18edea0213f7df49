"""From a frozen revision to all that readers are served of it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.db.models import Model
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from reviews.models import BaseListing, Bulletin, Entry, Publication
from reviews.publishing.listings import keys, words
from reviews.publishing.pages.shell import ORIGIN
from scoring.formats import jsontext

_HASH = re.compile("[0-9a-f]{64}")


class Article:
    """A revision, arranged for its templates: `KIND.html`, `KIND_head.html` and `card.html`.

    They are in `FEATURE/pages`, and know it by the name of its kind.
    """

    kind: str
    feature: str
    listing: type[BaseListing]
    unsearched = frozenset({"format", "kind", "methods", "rules", "working"})
    """Keys of a revision whose words are the same in every document, or are on no page."""

    def __init__(self, frozen: Any) -> None:
        self.frozen = frozen
        self.slug: str = frozen["slug"]
        self.title: str = frozen["title"]

    @cached_property
    def url(self) -> str:
        return reverse(f"public:{self.kind}", args=[self.slug])

    @classmethod
    def noun(cls) -> str:
        """What readers call this kind."""
        return cls.kind

    @property
    def headline(self) -> str:
        """The title with the result, for the feed."""
        return self.title

    @property
    def lead(self) -> str:
        """It in a sentence or two."""
        return ""

    @property
    def byline(self) -> str:
        return ""

    def summary(self) -> dict[str, Any]:
        """What the API says of it in a list."""
        return {"slug": self.slug, "title": self.title, "url": self.url}

    def said(self) -> dict[str, str]:
        """What a reader would compare between two versions, by its heading."""
        texts = self.frozen.items()
        return {key.capitalize(): text for key, text in texts if isinstance(text, str)}

    def texts(self) -> list[str]:
        """What it is found by. The first count most, should there be too many."""
        searched = [value for key, value in self.frozen.items() if key not in self.unsearched]
        written = (text for text in jsontext.strings(searched) if not _HASH.fullmatch(text))
        return [self.headline, self.lead, *written]

    def facets(self) -> list[keys.Filter]:
        """The filters that it meets."""
        return []

    def html(
        self, shown: Publication | None, history: Sequence[Publication], **more: Any
    ) -> tuple[str, str]:
        """The head and body of one version's page. A preview has no publication to show."""
        is_live = shown is not None and shown.number == len(history)
        context = {
            self.kind: self,
            "publication": shown,
            "history": history,
            "is_live": is_live,
            "structured": _as_script(self.structured_data(history)) if is_live else "",
            "origin": ORIGIN,
        } | more
        name = f"{self.feature}/pages/{self.kind}"
        head = render_to_string(f"{name}_head.html", context)
        return head, render_to_string(f"{name}.html", context)

    def structured_data(self, history: Sequence[Publication]) -> dict[str, Any]:
        """JSON-LD for the live page's head."""
        signed = history[-1].approval
        person = self.byline or (signed and signed.submitter_name)
        author = "Person" if person else "Organization"
        return {
            "url": self.url,
            "@context": "https://schema.org",
            "@type": "Article",
            "name": self.headline,
            "author": {"@type": author, "name": person or settings.SITE_NAME},
            "datePublished": history[0].at.isoformat(),
            "dateModified": history[-1].at.isoformat(),
        }

    def found(self, row: Any, live: Publication) -> str:
        """Its card among the results of a search."""
        return render_to_string("publishing/pages/found.html", {"article": self, "live": live})

    def bulletins(self) -> list[Bulletin]:
        """Unsaved news for the feed, of what other documents have since done to this one."""
        return []

    def fill(self, row: Any, live: Publication, whole: str) -> None:
        """Set the listing's own columns. `whole` is the JSON of the publication."""

    def rows(self, row: Any) -> list[Any]:
        """The listing, which now has its id, then any rows of one model that it is found by."""
        return [row]

    def store(self, row: Any) -> None:
        row, *found_by = self.rows(row)
        row.save(force_insert=True)
        if found_by:
            type(found_by[0]).objects.bulk_create(found_by)

    @classmethod
    def listed(cls, history: Sequence[Publication]) -> "Rendered":
        """Render the last publication at once, so that it all agrees. The result stores it."""
        live = history[-1]
        article = cls(next(p.approval for p in reversed(history) if p.approval).revision.data)
        row = cls.listing(slug=article.slug, retracted=live.is_retraction, rendering=uuid4())
        if live.is_retraction:
            article.title = readable_title(cls, history)
            row.head, row.body = notice(article.title, article.url, live, history)
            whole = {"detail": f"This {cls.noun()} was retracted.", **imprint(live)}
        else:
            row.head, row.body = article.html(live, history)
            about = {cls.kind: article, "publication": live}
            row.card = render_to_string(f"{cls.feature}/pages/card.html", about)
            summary = article.summary() | {"published_at": live.at.isoformat()}
            row.summary_json = jsontext.dumps(summary)
            whole = summary | {"history": list(map(imprint, history)), "revision": article.frozen}
        article.fill(row, live, jsontext.dumps(whole))
        return Rendered(article, live, row, _entry(article, row, history))


@dataclass(frozen=True)
class Rendered:
    """A listing that waits for its publication to have an id. Calling it stores it."""

    article: Article
    live: Publication
    row: BaseListing
    entry: Entry

    def __call__(self) -> None:
        self.row.publication = self.entry.publication = self.live
        self.article.listing._default_manager.filter(slug=self.row.slug).delete()
        Entry.objects.filter(url=self.entry.url).delete()
        self.article.store(self.row)
        self.entry.save(force_insert=True)
        for bulletin in [] if self.row.retracted else self.article.bulletins():
            bulletin.entry = self.entry
            bulletin.save()

    def rows(self) -> list[Model]:
        """For a caller that stores many at once."""
        self.row.publication = self.entry.publication = self.live
        return [*self.article.rows(self.row), self.entry]


def _entry(article: Article, row: BaseListing, history: Sequence[Publication]) -> Entry:
    live = history[-1]
    entry = Entry(kind=article.kind, url=article.url, retracted=row.retracted, published_at=live.at)
    if live.is_retraction:
        entry.headline, entry.lead = f"{article.title}: retracted", live.note
        return entry
    entry.headline, entry.lead = article.headline, article.lead
    if live.kind != Publication.Kind.FIRST:
        entry.headline = f"{live.get_kind_display()}: {article.headline}"
        entry.lead = f"{live.get_kind_display()}: {live.note} {article.lead}".strip()
    entry.name, entry.card = words.squeezed(article.title), article.found(row, live)
    notes = (each.note for each in history if each.readable)
    tokens = map(keys.token, [("kind", article.kind), *article.facets()])
    entry.search_text = words.indexed(article.title, [*notes, *article.texts()], tokens)
    return entry


def _as_script(data: dict[str, Any]) -> SafeString:
    # With "<" escaped, no text can close the script element or pose as the origin's marker.
    text = json.dumps(data).replace("<", "\\u003c")
    return mark_safe(text.replace('{"url": "', '{"url": "' + ORIGIN, 1))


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
