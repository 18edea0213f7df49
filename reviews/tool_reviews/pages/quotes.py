"""A frozen review's quotes, findings and files, arranged for its page."""

from functools import cached_property
from typing import Any

from reviews.evidence.snapshots import permalink
from reviews.tool_reviews.content import Json, PlaceData, ReviewRevision

_SECTIONS = {"claim": "claim_checks", "reliability": "runs"}


class QuotesView:
    def __init__(self, frozen: ReviewRevision) -> None:
        self.frozen = frozen
        self.pin, self.report = frozen.get("snapshot", {}), frozen.get("audit", {})

    def quote_of(self, claim_id: str) -> Json | None:
        place = self.frozen.get("quotes", {}).get(claim_id)
        return self._linked(place) if place else None

    @cached_property
    def findings(self) -> list[Json]:
        """Each cause once, the costliest first, with the findings that were merged into it."""
        findings = [self._linked(finding) for finding in self.report.get("findings", [])]
        causes: Json = {f["id"]: f | {"merged": []} for f in findings if "merged_into" not in f}
        for finding in findings:
            if "merged_into" in finding:
                causes[finding["merged_into"]]["merged"].append(finding)
        return sorted(causes.values(), key=lambda cause: -cause.get("points", 0))

    def origins(self, subscore: str) -> Json:
        """The files that a sub-score's measurements were read from, and any older commits."""
        section: Any = self.frozen["results"].get(_SECTIONS.get(subscore, subscore), [])
        items = section if isinstance(section, list) else [section, *section.get("findings", [])]
        hashes = [item.get(key) for item in items for key in ("source", "baseline_source")]
        public = {file["sha256"]: file["name"] for file in self.frozen.get("attachments", [])}
        reviewed = (self.frozen["results"].get("commit"), self.pin.get("sha256"), None)
        return {
            "files": [(sha256, public.get(sha256)) for sha256 in dict.fromkeys(hashes) if sha256],
            "commits": [
                c for c in dict.fromkeys(i.get("commit") for i in items) if c not in reviewed
            ],
        }

    def _linked(self, place: PlaceData) -> Json:
        if not ({"url", "commit"} <= self.pin.keys() and {"path", "first_line"} <= place.keys()):
            return dict(place)
        lines = place["first_line"], place["last_line"]
        link = permalink(self.pin["url"], self.pin["commit"], place["path"], *lines)
        return {**place, "link": link}
