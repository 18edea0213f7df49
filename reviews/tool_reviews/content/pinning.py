"""Putting a working copy on a snapshot: its first, or a newer one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

from reviews.evidence.snapshots import About
from reviews.tool_reviews.content import Described, FindingData, Quoting, ReviewContent, paths
from reviews.tool_reviews.content.quotes.drift import Followed, follow
from reviews.tool_reviews.content.records import Pin
from scoring.findings.locators import Locator, parse_locator
from scoring.findings.tree import Tree
from scoring.findings.verify import Citation
from scoring.formats.provenance import Provenance
from scoring.scorecard.results import SECTIONS


@dataclass(frozen=True)
class Pinning:
    """All that was learnt from a snapshot's files, so that applying it needs no more reading."""

    pin: Pin
    about: About
    provenance: Provenance | None
    followed: Mapping[Citation, Followed]
    renames: Mapping[str, str]

    def applied_to(self, content: ReviewContent) -> ReviewContent:
        old = content.get("snapshot", {})
        if is_pinned_to(content, self.pin):
            return content
        content = _thawed(content)
        if old and old["sha256"] != self.pin.sha256:
            content = self._carried_over(_taken_on(content, old.get("commit") or old["sha256"]))
        known: ReviewContent = {
            "title": self.about.name[:300],
            "description": self.about.description[:1000],
            "licence": self.about.licence[:300],
        }
        pinned = {
            "snapshot": self.pin.data(),
            "repo": self.pin.url or content.get("repo"),
            "commit": self.pin.commit,
            "provenance": self.provenance and self.provenance.data(),
        }
        content = known | content | cast(ReviewContent, pinned)
        if self.pin.diff and "kind" not in content.get("audit", {}):
            kind = "branch" if (self.pin.ref or "").startswith("refs/heads/") else "pr"
            content = paths.put(content, "audit.kind", kind)
        return content

    def _carried_over(self, content: ReviewContent) -> ReviewContent:
        """Quotes follow their text. A finding whose evidence is gone is dismissed, reversibly."""
        gone = f"Its evidence is gone at {(self.pin.commit or self.pin.sha256)[:12]}."

        def carried(row: Any, if_lost: FindingData) -> Any:
            if not (after := self.followed.get(_citation(row))):
                return row
            if after.now:
                return row | {"path": after.now.locator}
            return if_lost | row | {"path": after.path}

        claims = [carried(row, {}) for row in content.get("claims", [])]
        findings = [carried(row, {"dismissed": gone}) for row in content.get("findings", [])]
        content = content | ReviewContent(claims=claims, findings=findings)
        if read := paths.get(content, "audit.files_read"):
            content = paths.put(content, "audit.files_read", [self.renames.get(p, p) for p in read])
        return content


def is_pinned_to(content: ReviewContent, pin: Pin) -> bool:
    same = {key: value for key, value in pin.data().items() if key != "taken"}
    old = {key: value for key, value in content.get("snapshot", {}).items() if key != "taken"}
    return same == old and "frozen_evidence" not in content


def follow_quotes(
    content: ReviewContent, tree: Tree, renames: Mapping[str, str]
) -> dict[Citation, Followed]:
    """Where the working copy's quotes from its old snapshot are in a new one."""
    if "snapshot" not in content:
        return {}
    content = _thawed(content)
    rows: list[Quoting] = [*content.get("claims", []), *content.get("findings", [])]
    citations = [
        _citation(row)
        for row in rows
        if row.get("quote") and not row.get("url") and _in_tree(parse_locator(row.get("path", "")))
    ]
    return dict(zip(citations, follow(citations, tree, renames), strict=True))


def _in_tree(place: Locator) -> bool:
    return bool(place.name) and not place.is_source and place.name != "diff"


def _citation(row: Quoting) -> Citation:
    return Citation(row.get("path", ""), row.get("quote", ""))


def _taken_on(content: ReviewContent, commit: str) -> ReviewContent:
    """Mark every measurement that does not already name its commit."""
    for key in SECTIONS:
        if isinstance(value := paths.get(content, key), list):
            content = paths.put(content, key, [{"commit": commit} | row for row in value])
        elif value:
            content = paths.put(content, key, {"commit": commit} | value)
    return content


def _thawed(content: ReviewContent) -> ReviewContent:
    """Findings that an import carried frozen become rows again, to be checked afresh."""
    published = content.get("frozen_evidence", {}).get("audit")
    content = paths.put(content, "frozen_evidence", None)
    if not published:
        return content
    rows = list(content.get("findings", []))
    for finding, key in zip(
        published["findings"], paths.new_ids(content, "findings"), strict=False
    ):
        name = finding.get("path") or finding.get("source", "")
        lines = (finding["first_line"], finding["last_line"]) if "first_line" in finding else None
        row = {k: v for k, v in finding.items() if k in Described.__annotations__}
        row |= {
            "path": str(Locator(name, lines, "source" in finding)),
            "quote": finding.get("text"),
        }
        rows.append(cast(FindingData, {k: v for k, v in row.items() if v} | {"id": key}))
    scope = {key: value for key, value in published.items() if key in ("kind", "files_read")}
    return paths.put(content | {"findings": rows}, "audit", scope)
