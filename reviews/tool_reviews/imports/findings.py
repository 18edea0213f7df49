"""A findings file, and how any file's findings are merged so that an editor's decisions survive."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, cast, get_args

from reviews.tool_reviews.content import Json, ReviewContent, ScopeData, carrying, paths
from reviews.tool_reviews.imports.base import File, ImportFormat, Importing, Reading
from reviews.tool_reviews.imports.matching import digest, matched
from reviews.tool_reviews.imports.requoting import Requoting
from scoring.findings.locators import parse_locator
from scoring.findings.matching import CURRENT, FIRST, Matching
from scoring.findings.normalise import normalise
from scoring.findings.payload import MAX_FINDINGS, MAX_LABEL_LENGTH, Finding, Payload, read_payload
from scoring.findings.tree import Tree
from scoring.findings.verify import MAX_QUOTE_LENGTH
from scoring.findings.weights import FindingType
from scoring.formats import InputError
from scoring.scorecard.wording import count

_FROM_THE_FILE = (
    *("type", "title", "path", "quote", "target", "claim", "cluster", "confidence"),
    *("origin", "identity", "malformed", "unaccepted", "redacted"),
)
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
        envelope = self.payload.envelope
        rows: list[Any] = [
            finding.data() if isinstance(finding, Finding) else _salvaged(raw, finding.detail)
            for raw, finding in zip(envelope.findings, self.payload.findings, strict=True)
        ]
        notes = (envelope.audit and envelope.audit.notes) or ""
        suggested = notes.lower().startswith("model-suggested")
        origin = "a file of model-suggested findings" if suggested else "an uploaded findings file"
        # Models number their findings afresh each time, so a finding is known by what it quotes.
        seen: Counter[str] = Counter()
        for row in rows:
            seen[same := what_it_quotes(row)] += 1
            row |= {"identity": f"file:{same}:{seen[same]}", "origin": origin}
        content = merged(content, rows, {"file"}, importing.source, importing.tree)
        scope: ScopeData = {"kind": envelope.target_kind}
        if envelope.audit:
            before = paths.get(content, "audit.files_read") or []
            scope["files_read"] = list(dict.fromkeys([*before, *envelope.audit.files_read]))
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
    content: ReviewContent,
    rows: list[Json],
    families: set[str],
    source: str,
    tree: Tree | None,
) -> ReviewContent:
    """Add the new rows, and update those that an earlier file of the same family brought.

    One that the new file no longer has goes, unless an editor has decided on it or mended it.
    """
    family = [
        r
        for r in content.get("findings", [])
        if r.get("identity", "").partition(":")[0] in families
    ]
    # A corrected file may give another type, or quote what an editor has mended a finding to.
    known = matched(rows, family, [lambda row: row["identity"], _evidence], _may_be_updated)
    carried = carrying.carried(content)
    going = {row["id"] for row in family if _is_untouched(row) and row["id"] not in carried}
    # One that stays and counts would be charged twice, if the file only quotes it another way.
    staying = [row for row in family if row["id"] not in going and "dismissed" not in row]
    requoting = Requoting(tree)
    known = matched(rows, staying, [requoting.file_of], requoting.is_same, already=known)
    newer = {old["id"]: updated(old, rows[index], source) for index, old in known.items()}
    for old in known.values():
        content = _still_hiding(content, old, newer[old["id"]], requoting)
    gone = going - newer.keys()
    kept = [
        newer.get(row["id"], row) for row in content.get("findings", []) if row["id"] not in gone
    ]
    fresh = paths.new_ids(content, "findings")
    added = [
        row | {"id": next(fresh), "source": source}
        for index, row in enumerate(rows)
        if index not in known
    ]
    if (total := len(kept) + len(added)) > MAX_FINDINGS:
        raise InputError(f"A review holds at most {MAX_FINDINGS:,} findings, not {total:,}.")
    return content | {"findings": kept + added}


def _still_hiding(
    content: ReviewContent, old: Json, new: Json, requoting: Requoting
) -> ReviewContent:
    """Keep the old quote's text and lines hidden when a redacted finding gets another quote."""
    old_quote = normalise(old.get("quote", ""))
    if not (old.get("redacted") and old_quote) or old_quote == normalise(new.get("quote") or ""):
        return content
    hides = content.get("hides", {})
    hidden = hides.get(old["id"], [])
    added = [place for place in requoting.places(old) if place not in hidden]
    return content | ReviewContent(hides=hides | {old["id"]: hidden + added})


def updated(old: Json, new: Json, source: str) -> Json:
    """Update a finding from the file, in each field that the editor has not changed."""
    if not old.keys() & {"source", "mended"}:
        return old  # It was mended before Rocky noted where.
    mended = set(old.get("mended", "").split())
    if old.get("redacted"):
        mended.add("redacted")
    if "source" not in old:
        mended.add("malformed")
    if mended & {"path", "quote"}:
        mended |= {"path", "quote", "unaccepted"}
    theirs = {key: new.get(key) for key in _FROM_THE_FILE if key not in mended}
    return cast(Json, old | theirs | ({"source": source} if "source" in old else {}))


def _may_be_updated(old: Json, new: Json) -> bool:
    """Whether place alone may match a finding. A dismissal or redaction is tied to its quote."""
    decided = old.keys() & {"dismissed", "redacted"} and "quote" not in old.get("mended", "")
    return not decided or normalise(old.get("quote", "")) == normalise(new.get("quote") or "")


def _is_untouched(row: Json) -> bool:
    return "source" in row and not row.keys() & {"dismissed", "redacted", "mended"}


def _evidence(row: Json) -> str:
    return what_it_quotes(row | {"type": ""}, CURRENT)


def what_it_quotes(row: Json, matching: Matching = FIRST) -> str:
    """Key a finding by its quote. Stored identities use this, so never change the default."""
    place = parse_locator(row.get("path") or "", matching).name
    quote = normalise(row.get("quote") or row.get("title") or "", matching)
    return digest([row.get("type"), place, quote])


def _read(file: File) -> FindingsFile | None:
    found = file.json_with("target_kind", "findings")
    return FindingsFile(read_payload(found, name=file.name)) if found else None


FORMAT = ImportFormat("findings", "a findings file", _read, "findings", secret=True, own=True)
