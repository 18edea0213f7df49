"""A review as readers are served it: its page, its JSON, its badge, and what it is found by."""

import json
from collections.abc import Sequence
from typing import Any

from django.utils.safestring import SafeString, mark_safe

from reviews.models import Facet, Listing, Publication
from reviews.publishing.listings import keys
from reviews.publishing.pages.shell import ORIGIN
from reviews.tool_reviews.pages import badge
from reviews.tool_reviews.pages.review import ReviewParts
from scoring.formats import jsontext


class ReviewArticle(ReviewParts):
    def summary(self) -> dict[str, Any]:
        return super().summary() | {
            "summary": self.lead,
            "verdict": self.verdicts["verdict"],
            "unsafe": self.unsafe,
            "example": self.frozen.get("example", False),
            **{key: self.score[key] for key in ("score", "grade", "confidence", "tags")},
        }

    def fill(self, row: Listing, live: Publication, whole: str) -> None:
        row.title, row.published_at, row.review_json = self.title, live.at, whole
        if live.is_retraction:
            row.headline, row.lead = f"{self.title}: retracted", live.note
            row.score_json, row.badge = whole, badge.retracted()
        else:
            row.headline, row.lead = self.headline, self.lead
            row.score_json, row.badge = jsontext.dumps(self.score), badge.for_review(self)
            name = f"{self.title} {self.slug}"
            row.search_text = keys.search_text(name, self._texts(), self._facets())

    def store(self, row: Listing) -> None:
        row.best, row.worst = keys.by_score(None if row.retracted else self.score["score"], row.pk)
        super().store(row)
        Facet.objects.bulk_create(
            Facet(listing=row, kind=kind, value=value, best=row.best, worst=row.worst)
            for kind, value in ([] if row.retracted else keys.facets(self._facets()))
        )

    def structured_data(self, history: Sequence[Publication]) -> SafeString:
        data: dict[str, Any] = {
            "url": self.url,
            "@context": "https://schema.org",
            "@type": "Review",
            "name": self.headline,
            "itemReviewed": {"@type": "SoftwareApplication", "name": self.title},
            "reviewBody": self.lead,
            "datePublished": history[0].at.isoformat(),
            "dateModified": history[-1].at.isoformat(),
        }
        if byline := self.verdicts.get("byline"):
            data["author"] = {"@type": "Person", "name": byline}
        if self.score["score"] is not None:
            data["reviewRating"] = {
                "@type": "Rating",
                "ratingValue": self.score["score"],
                "bestRating": 100,
                "worstRating": 0,
                "alternateName": self.standing,
            }
        # With "<" escaped, no text can close the script element or pose as the origin's marker.
        text = json.dumps(data).replace("<", "\\u003c")
        return mark_safe(text.replace('{"url": "', '{"url": "' + ORIGIN, 1))

    def _facets(self) -> list[keys.Filter]:
        values = {
            "category": self.results.get("category"),
            "grade": "pending" if self.pending else self.score["grade"],
            "verdict": self.verdicts["verdict"],
            "confidence": self.score["confidence"],
        }
        return [
            *((kind, value.lower()) for kind, value in values.items() if value),
            *(("tag", tag) for tag in self.score["tags"]),
        ]

    def _texts(self) -> list[str]:
        return [
            self.results.get("description", ""),
            *self.score["tags"],
            *self.score["keywords"],
            *(str(self.verdicts.get(key, "")) for key in ("why", "usefulness", "summary", "body")),
            *(answer.get("why", "") for answer in self.answers),
            *(claim.get("text", "") for claim in self.ledger),
            *(finding["title"] for finding in self.quotes.findings),
            *(finding["note"] for finding in self.safety_findings),
        ]
