"""A frozen review's quotes and findings, arranged for its page."""

import posixpath
from functools import cached_property

from reviews.evidence.snapshots import permalink
from reviews.models import Publication, Review
from reviews.tool_reviews.content import Json, ReviewRevision
from reviews.tool_reviews.content.quotes.published import marks_a_hidden_line, without_surroundings
from reviews.tool_reviews.content.records import REPLY_STATUSES
from reviews.tool_reviews.content.revision import answerable


class QuotesView:
    def __init__(self, frozen: ReviewRevision) -> None:
        self.frozen = frozen
        self.pin = frozen.get("snapshot", {})
        self.report = frozen.get("audit", {})

    def quote_of(self, claim_id: str) -> Json | None:
        place = self.frozen.get("quotes", {}).get(claim_id)
        return self._linked(place) if place else None

    @cached_property
    def findings(self) -> list[Json]:
        """Each cause once, the costliest first, with the findings that were merged into it."""
        findings = [self._linked(finding) for finding in self.report.get("findings", [])]
        if marks_a_hidden_line(findings):
            findings = list(map(without_surroundings, findings))
        causes: Json = {f["id"]: f | {"merged": []} for f in findings if "merged_into" not in f}
        for finding in findings:
            if "merged_into" in finding:
                causes[finding["merged_into"]]["merged"].append(finding)
        for cause in causes.values():
            ids = (finding["id"] for finding in [cause, *cause["merged"]])
            cause["replies"] = [reply for key in ids for reply in self.replies_to("finding", key)]
        return sorted(causes.values(), key=lambda cause: -cause.get("points", 0))

    @cached_property
    def replies(self) -> list[dict[str, str]]:
        """One that answered other words than today's has those as `earlier`, empty if withheld."""
        replies = []
        for reply in self.frozen.get("replies", []):
            shown = reply | {"status": REPLY_STATUSES[reply["status"]]}
            if "answered_in" in reply or "wording" in reply:
                shown["earlier"] = reply.get("wording") or self._published_wording(reply)
            replies.append(shown)
        return replies

    def replies_to(self, about: str, key: str) -> list[dict[str, str]]:
        return [each for each in self.replies if (each["about"], each["key"]) == (about, key)]

    @property
    def loose_replies(self) -> list[dict[str, str]]:
        """Answers to what has since been taken out of the review."""
        there = answerable(self.frozen)
        return [each for each in self.replies if (each["about"], each["key"]) not in there]

    def _published_wording(self, reply: dict[str, str]) -> str:
        """From the version that it answered, while that is readable here."""
        versions = Publication.objects.filter(
            document__kind=Review.KIND,
            document__slug=self.frozen["results"]["slug"],
            approval__sha256=reply["answered_in"],
        )
        version = versions.signed().first()
        if not (version and version.readable):
            return ""
        return answerable(version.readable.data).get((reply["about"], reply["key"]), "")

    def _linked(self, place: Json) -> Json:
        if not ({"url", "commit"} <= self.pin.keys() and {"path", "first_line"} <= place.keys()):
            return dict(place)
        lines = place["first_line"], place["last_line"]
        path = posixpath.join(self.pin.get("folder", ""), place["path"])
        link = permalink(self.pin["url"], self.pin["commit"], path, *lines)
        return {**place, "link": link}
