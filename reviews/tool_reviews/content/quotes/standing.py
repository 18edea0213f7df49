"""Where a review's quotes stand: what editors see, what blocks, and what readers may see."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from reviews.publishing.content.outline import join
from reviews.tool_reviews.content import Json, Quotes, StoredChecks
from reviews.tool_reviews.content.draft import Draft
from reviews.tool_reviews.content.quotes import checks
from reviews.tool_reviews.content.quotes.masking import Mask
from reviews.tool_reviews.content.quotes.published import without_surroundings
from reviews.tool_reviews.content.quotes.redaction import Redaction
from reviews.tool_reviews.content.records import DraftFinding
from scoring.findings.locators import Locator, composed, parse_locator
from scoring.findings.normalise import normalise
from scoring.scorecard.locks import Notice
from scoring.scorecard.wording import count

MAX_NOTICES = 5

_SHOWN = ("kept", "merged", "unchecked")
_PLACE = ("path", "source", "first_line", "last_line", "text", "sha256")


@dataclass(frozen=True)
class CheckedFinding:
    """One finding with its state: kept, merged, rejected, unchecked, unaccepted or dismissed."""

    finding: DraftFinding
    state: str
    found: Json

    @property
    def hidden(self) -> bool:
        return self.finding.redacted or bool(self.found.get("hidden"))

    @property
    def places(self) -> list[Locator]:
        """Where it is said to be, and where it was found."""
        places = [parse_locator(self.finding.path)]
        if self.found.get("path"):
            lines = self.found["first_line"], self.found["last_line"]
            places.append(Locator(self.found["path"], lines))
        return places


class CheckedQuotes:
    def __init__(self, draft: Draft, stored: StoredChecks) -> None:
        self.draft = draft
        self.waiting = checks.outdated(draft, stored)
        results: Json = {
            name: {} if name in self.waiting else stored.get(name, {}).get("result", {})
            for name in checks.CHECKS
        }
        self.claims: Json = results["claims"]
        self.report: Json = results["findings"]
        self.leaking_attachments: Json = results["attachments"]
        self.redaction = Redaction(draft.findings, draft.hides)

    @cached_property
    def findings(self) -> list[CheckedFinding]:
        found = self.report.get("found", {})
        return [self._judge(finding, found.get(finding.id, {})) for finding in self.draft.findings]

    @property
    def dismissed(self) -> list[DraftFinding]:
        return [judged.finding for judged in self.findings if judged.state == "dismissed"]

    @cached_property
    def hidden_places(self) -> list[Locator]:
        """Naming one of these would tell readers where to look for what is redacted."""
        places = [parse_locator(path) for path, _ in self.redaction.inputs]
        for judged in self.findings:
            if judged.hidden:
                places += judged.places
        return [place for place in dict.fromkeys(places) if place.name]

    @cached_property
    def hidden_files(self) -> frozenset[str]:
        """The files to leave out of those that were read.

        One that another finding shows stays in, since its absence would point at it.
        """
        files = {composed(place.name) for place in self.hidden_places}
        for judged in self.findings:
            if judged.state in _SHOWN and not judged.hidden:
                files -= {composed(place.name) for place in judged.places}
        return frozenset(files)

    @property
    def mask(self) -> Mask:
        return Mask(self.redaction.finder, self.hidden_places)

    @cached_property
    def public(self) -> Quotes:
        """The revision's `quotes` and `audit`, and whether they rest on another site's word."""
        frozen = self.draft.frozen_evidence or {}
        quotes = {
            claim.id: place
            for claim in self.draft.claims
            if (place := frozen.get("quotes", {}).get(claim.id))
            and normalise(place["text"]) == normalise(claim.quote)
        }
        elsewhere = bool(quotes or "depth" in frozen.get("audit", {}))
        quotes |= {key: _place(found) for key, found in self.claims.items() if "status" in found}
        parts = {
            "quotes": quotes,
            "audit": self._findings() or frozen.get("audit"),
            "checked_elsewhere": elsewhere,
        }
        return cast(Quotes, {key: part for key, part in parts.items() if part})

    def without_secrets(self, provenance: Json) -> Json:
        """Drop each funnel whose quoted line holds a secret, since editors cannot reword it."""
        if not provenance.get("funnels"):
            return provenance
        safe = [f for f in provenance["funnels"] if not self.redaction.repeated_in(f["quote"])]
        return provenance | {"funnels": safe}

    def blockers(self) -> Iterator[Notice]:
        if self.waiting:
            yield Notice("The quotes are still being checked. Reload in a moment.", "snapshot")
        for claim in self.draft.claims:
            field = join("claims", claim.id)
            if "reason" in self.claims.get(claim.id, {}):
                message = f"The quote of “{claim.text}” was not found. Mend it or remove it."
                yield Notice(message, field)
            if claim.pasted and not (claim.url and claim.seen):
                yield Notice(f"Give the address and date where “{claim.text}” was seen.", field)
        rejected = [judged.finding for judged in self.findings if judged.state == "rejected"]
        for finding in rejected[:MAX_NOTICES]:
            message = (
                f"The finding “{finding.title or finding.id}” is rejected. Mend it or dismiss it."
            )
            yield Notice(message, join("findings", finding.id))
        if more := len(rejected[MAX_NOTICES:]):
            yield Notice(f"Mend or dismiss {count(more, 'more rejected finding')}.", "findings")
        if self.draft.frozen_evidence and self.draft.findings:
            yield Notice("Fetch the snapshot again, to add to the imported findings.", "snapshot")

    def warnings(self) -> Iterator[Notice]:
        if "checked_elsewhere" in self.public:
            message = (
                "Its quotes came verified in an import. Fetch the snapshot to check them here."
            )
            yield Notice(message, "snapshot")
        if waiting := sum(judged.state == "unaccepted" for judged in self.findings):
            message = f"Not accepted, so not published: {count(waiting, 'scanner result')}."
            yield Notice(message, "findings")
        depth = self.report.get("depth", {})
        if depth.get("unfinished"):
            message = "The findings will show as unfinished: no code is listed under “Files read”."
            yield Notice(message, "audit.files_read")
        if missing := len(depth.get("missing_files", ())):
            message = f"Listed as read, but not in the snapshot: {count(missing, 'file')}."
            yield Notice(message, "audit.files_read")

    def _judge(self, finding: DraftFinding, found: Json) -> CheckedFinding:
        if finding.dismissed.strip():
            return CheckedFinding(finding, "dismissed", {})
        if finding.unaccepted:
            return CheckedFinding(finding, "unaccepted", {"detail": finding.malformed})
        if not finding.in_play:
            detail = finding.malformed or f"it has no {' and no '.join(finding.lacks)}"
            return CheckedFinding(
                finding, "rejected", {"reason": "schema_invalid", "detail": detail}
            )
        if "reason" in found:
            return CheckedFinding(finding, "rejected", found)
        if "merged_into" in found:
            return CheckedFinding(finding, "merged", found)
        return CheckedFinding(finding, "kept" if "points" in found else "unchecked", found)

    def _findings(self) -> Json | None:
        shown = [j for j in self.findings if j.state in _SHOWN]
        if not (shown or self.report):
            return None
        # A cause's list of files would say where its hidden member is.
        secretive = {j.found.get("merged_into", j.finding.id) for j in shown if j.hidden}
        published = {
            "kind": self.draft.audit.kind,
            "findings": [self._published(j, j.finding.id in secretive) for j in shown],
            **{key: value for key, value in self.report.items() if key != "found"},
        }
        if self.report and (read := self.draft.audit.files_read) is not None:
            published["files_read"] = self._nameable(read)
            missing = self._nameable(self.report["depth"]["missing_files"])
            published["depth"] = self.report["depth"] | {"missing_files": missing}
            if withheld := len(read) - len(published["files_read"]):
                published["files_withheld"] = withheld
        return published

    def _nameable(self, files: Iterable[str]) -> list[str]:
        hidden = self.hidden_files
        return [file for file in files if composed(parse_locator(file).name) not in hidden]

    def _published(self, judged: CheckedFinding, secretive: bool) -> Json:
        finding = judged.finding.data()
        found = judged.found
        shown: Json = {
            key: finding[key] for key in ("id", "type", "title", "origin") if key in finding
        }
        shown |= {key: found[key] for key in ("points", "merged_into") if key in found}
        shown["state"] = judged.state
        if "files" in found:
            shown["files_affected"] = len(found["files"])
            if not secretive:
                shown["files"] = found["files"]
        if judged.hidden or self.redaction.repeated_in(judged.finding.quote):
            return shown | {"redacted": True}
        shown |= {key: finding[key] for key in ("claim", "cluster", "confidence") if key in finding}
        if judged.state == "unchecked":
            return shown | {"path": finding["path"], "text": finding["quote"]}
        shown |= _place(found) | {"context": found["context"]}
        return without_surroundings(shown) if self.redaction.inputs else shown


def _place(found: Json) -> Json:
    return {key: found[key] for key in _PLACE if found[key] is not None}
