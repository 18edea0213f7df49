"""A findings file, and how any file's findings are merged so that an editor's decisions survive."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, get_args

from reviews.tool_reviews.content import FindingData, Json, ReviewContent, ScopeData, paths
from reviews.tool_reviews.imports.base import File, ImportFormat, Importing, Reading
from scoring.findings.locators import parse_locator
from scoring.findings.normalise import normalise
from scoring.findings.payload import MAX_FINDINGS, MAX_LABEL_LENGTH, Finding, Payload, read_payload
from scoring.findings.verify import MAX_QUOTE_LENGTH
from scoring.findings.weights import FindingType
from scoring.formats import InputError, jsontext
from scoring.scorecard.wording import count

NO_SNAPSHOT = "This review has no snapshot, so the quotes cannot be checked."


@dataclass(frozen=True)
class FindingsFile(Reading):
    payload: Payload
    format = "findings"
    warnings = ()

    def data(self) -> dict[str, Any]:
        return {"format": self.format, **self.payload.envelope.data()}

    @property
    def summary(self) -> str:
        found = count(len(self.payload.findings), "finding")
        return f"{found}. Each quote is checked once you confirm."

    def cautions(self, importing: Importing) -> list[str]:
        return [] if importing.draft.snapshot else [NO_SNAPSHOT]

    def applied_to(self, content: ReviewContent, importing: Importing) -> ReviewContent:
        return with_findings(content, self.payload, importing.source)


def with_findings(content: ReviewContent, read: Payload, source: str) -> ReviewContent:
    rows: list[Any] = [
        finding.data() if isinstance(finding, Finding) else _salvaged(raw, finding.detail)
        for raw, finding in zip(read.envelope.findings, read.findings, strict=True)
    ]
    notes = (read.envelope.audit and read.envelope.audit.notes) or ""
    suggested = notes.lower().startswith("model-suggested")
    origin = "a file of model-suggested findings" if suggested else "an uploaded findings file"
    # Models number their findings afresh each time, so a finding is known by what it quotes.
    seen: Counter[str] = Counter()
    for row in rows:
        seen[same := what_it_quotes(row)] += 1
        row |= {"identity": f"file:{same}:{seen[same]}", "origin": origin}
    content = merged(content, rows, {"file"}, source)
    scope: ScopeData = {"kind": read.envelope.target_kind}
    if read.envelope.audit:
        before = paths.get(content, "audit.files_read") or []
        scope["files_read"] = list(dict.fromkeys([*before, *read.envelope.audit.files_read]))
    return content | {"audit": content.get("audit", {}) | scope}


def _salvaged(raw: Any, fault: str) -> Json:
    """What can be kept of a malformed finding, for an editor to mend."""
    given = raw if isinstance(raw, dict) else {}
    limits = {"title": MAX_LABEL_LENGTH, "path": MAX_LABEL_LENGTH, "quote": MAX_QUOTE_LENGTH}
    row = {k: given[k][:limit] for k, limit in limits.items() if isinstance(given.get(k), str)}
    if str(given.get("type")).lower() in get_args(FindingType):
        row["type"] = given["type"].lower()
    return row | {"malformed": fault[:1000]}


def merged(
    content: ReviewContent, rows: list[FindingData], families: set[str], source: str
) -> ReviewContent:
    """Add the new rows. Rows that an earlier file of the same family brought go if it no longer
    has them, unless an editor has decided on or mended them."""
    brought = {row["identity"] for row in rows}
    kept = [
        row
        for row in content.get("findings", [])
        if row.get("identity", "").partition(":")[0] not in families
        or row["identity"] in brought
        or {"dismissed", "redacted"} & row.keys()
        or "source" not in row
    ]
    known = {row.get("identity") for row in kept}
    # A corrected file may quote what an editor has already mended a finding to.
    mended = {what_it_quotes(row) for row in kept if row.get("identity") and "source" not in row}
    fresh = paths.new_ids(content, "findings")
    added = [
        row | {"id": next(fresh), "source": source}
        for row in rows
        if row["identity"] not in known and what_it_quotes(row) not in mended
    ]
    if (total := len(kept) + len(added)) > MAX_FINDINGS:
        raise InputError(f"A review holds at most {MAX_FINDINGS:,} findings, not {total:,}.")
    return content | {"findings": kept + added}


def what_it_quotes(row: FindingData) -> str:
    place = parse_locator(row.get("path") or "").name
    return digest([row.get("type"), place, normalise(row.get("quote") or row.get("title") or "")])


def digest(value: Any) -> str:
    return jsontext.fingerprint(value)[:20]


def _read(file: File) -> FindingsFile | None:
    found = file.json_with("target_kind", "findings")
    return FindingsFile(read_payload(found, name=file.name)) if found else None


FORMAT = ImportFormat("findings", "a findings file", _read, "findings", secret=True, own=True)
