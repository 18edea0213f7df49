"""Findings from files, merged so that an editor's decisions survive."""

from typing import Any

from reviews.tool_reviews.content import FindingData, ReviewContent, paths
from scoring.findings.locators import parse_locator
from scoring.findings.normalise import normalise
from scoring.findings.payload import MAX_FINDINGS
from scoring.formats import InputError, jsontext

NO_SNAPSHOT = "This review has no snapshot, so the quotes cannot be checked."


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
