"""Two reviews compared, in the words that editors use."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from reviews.publishing.content import diff
from reviews.publishing.content.diff import Comparison, Difference
from reviews.tool_reviews.content import Json, ReviewRevision, paths

# Rocky works these out from the rest, and they would bury it.
_DERIVED = frozenset(
    {
        *("working", "basis", "provenance", "snapshot", "quotes", "context", "files", "sha256"),
        *("first_line", "last_line", "tree_files", "source", "baseline_source", "commit"),
    }
)


def differences(before: Any, after: Any, at: tuple[str, ...] = ()) -> Iterator[Difference]:
    return diff.differences(before, after, at, paths.OUTLINE)


def compare(before: ReviewRevision, after: ReviewRevision) -> Comparison:
    old, new = _as_written(before), _as_written(after)
    written = [_named(found, new, old) for found in differences(old, new)]
    return Comparison(written, list(differences(before, after)))


def _as_written(frozen: ReviewRevision) -> Json:
    """In the desk's own shape, with each claim's checks beside it."""
    if frozen.get("kind") != "review":
        return dict(frozen)
    results = _without_derived(frozen["results"])
    checks = results.pop("claim_checks", [])
    claims: Json = {claim["id"]: dict(claim) for claim in frozen.get("claims", [])}
    for check in checks:
        key = check.pop("claim")
        claims.setdefault(key, {"id": key}).setdefault("checks", []).append(check)
    rest: Json = _without_derived(frozen)
    return rest | {
        "verdicts": frozen["verdicts"],
        "results": results | {"commit": frozen["results"].get("commit", "")[:12] or None},
        "claims": list(claims.values()) or None,
        "findings": rest.get("audit", {}).pop("findings", None) or None,
    }


def _without_derived(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_derived(item) for key, item in value.items() if key not in _DERIVED}
    return [_without_derived(item) for item in value] if isinstance(value, list) else value


def _named(found: Difference, *reviews: Json) -> Difference:
    """Editors know a claim or a finding by its words, not by its id."""
    keys = paths.split(found.path)
    if keys[0] not in paths.ROWS_BY_ID or len(keys) < 2:
        return found
    rows = (row for each in reviews for row in each.get(keys[0]) or [] if row["id"] == keys[1])
    row = next(rows)
    return replace(found, row=row.get("title") or row.get("text") or row.get("name") or "")
