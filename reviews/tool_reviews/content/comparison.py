"""Two reviews compared, in the words that editors use."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from reviews.publishing.content import diff
from reviews.publishing.content.diff import Difference, RevisionDiff
from reviews.tool_reviews.content import BOOKKEEPING, Json, ReviewContent, ReviewRevision, paths
from reviews.tool_reviews.content.origins import without_keys

# Rocky works these out from the rest, and they would bury it.
_DERIVED = paths.OUTLINE.unspoken - {"id"} | {
    *("working", "basis", "provenance", "snapshot", "quotes", "context", "files"),
    *("first_line", "last_line", "tree_files", "size", "report", "run", *BOOKKEEPING),
}


def differences(before: Any, after: Any, at: tuple[str, ...] = ()) -> Iterator[Difference]:
    return diff.differences(before, after, at, paths.OUTLINE)


def compare(before: ReviewRevision, after: ReviewRevision) -> RevisionDiff:
    everything = [replace(found, raw=True) for found in differences(before, after)]
    return RevisionDiff(_between(_as_written(before), _as_written(after)), everything)


def compare_drafts(before: ReviewContent, after: ReviewContent) -> list[Difference]:
    """What an import would change, apart from keeping its file."""
    old, new = (
        without_keys(each, _DERIVED) | {"attachments": None, "lab": None}
        for each in (before, after)
    )
    return _between(*(_with_checks(each, each.pop("claim_checks", [])) for each in (old, new)))


def _between(old: Json, new: Json) -> list[Difference]:
    return [_named(found, new, old) for found in differences(old, new)]


def _as_written(frozen: ReviewRevision) -> Json:
    """Rearrange a revision as the desk shows it."""
    if frozen.get("kind") != "review":
        return dict(frozen)
    rest: Json = without_keys(frozen, _DERIVED)
    results = rest["results"] | {"commit": frozen["results"].get("commit")}
    return _with_checks(rest, results.pop("claim_checks", [])) | {
        "verdicts": frozen["verdicts"],
        "results": results,
        "findings": rest.get("audit", {}).pop("findings", None) or None,
    }


def _with_checks(review: Json, checks: list[Json]) -> Json:
    """Move each claim's checks into its row."""
    claims: Json = {claim["id"]: dict(claim) for claim in review.get("claims", [])}
    for check in checks:
        key = check.pop("claim", "?")
        claims.setdefault(key, {"id": key}).setdefault("checked", []).append(check)
    return review | {"claims": list(claims.values()) or None}


def _named(found: Difference, *reviews: Json) -> Difference:
    """Label a difference with its row's words, which editors know better than its id."""
    keys = paths.split(found.path)
    if keys[0] not in paths.ROWS_BY_ID or len(keys) < 2:
        return found
    rows = (row for each in reviews for row in each.get(keys[0]) or [] if row["id"] == keys[1])
    row = next(rows)
    return replace(found, row=next(filter(None, map(row.get, paths.OUTLINE.row_words)), ""))
