"""What a person may type into a review, and what else follows when they do."""

from collections.abc import Sequence

from reviews.publishing.content.outline import Change, join
from reviews.publishing.errors import Refused
from reviews.tool_reviews.content import ReviewContent, draft, paths
from scoring.formats import InputError
from scoring.scorecard.results import SECTIONS

# Rocky writes these, and a person can at most clear one of the last two.
NOT_TYPED = frozenset(
    {"example", "provenance", "snapshot", "frozen_evidence", "retired", "openssf", "rules"}
)
CLEARABLE = frozenset({"openssf", "rules"})


def require_typed(changes: Sequence[Change]) -> None:
    for change in changes:
        match paths.split(change.path):
            case [key] if key in CLEARABLE and change.value is None:
                pass
            case ["attachments", _, "caption" | "public"]:
                pass
            case ["attachments", _] if change.value is None:
                pass
            case [key, *_] if key in NOT_TYPED or key == "attachments":
                raise InputError(f"{change.path}: Rocky fills this in; it cannot be typed")


def changed(content: ReviewContent, change: Change) -> ReviewContent:
    if change.path in ("repo", "commit") and paths.get(content, "snapshot.commit"):
        raise InputError(f"{change.path}: it comes from the snapshot; pin another to change it")
    _require_row(content, change.path)
    content = _unsourced(paths.put(content, change.path, change.value), change.path)
    draft.require_rows(content)
    return content


def _require_row(content: ReviewContent, path: str) -> None:
    """A page that is out of date may still show a row that has gone."""
    match paths.split(path):
        case ["checks", key] if not paths.get(content, path):
            row = join("claims", key)
        case [rows, key, _, *_] if rows in paths.ROWS_BY_ID:
            row = join(rows, key)
        case _:
            return
    if paths.get(content, row) is None:
        raise Refused(f"{paths.label(row)} is not there. Someone may have removed it.")


def _unsourced(content: ReviewContent, path: str) -> ReviewContent:
    """What a person has retyped no longer comes from the file that it was read from."""
    match paths.split(path):
        case [section, field] if section in SECTIONS and field not in _LABELS:
            for origin in ("source", "baseline_source", "commit"):
                content = paths.put(content, join(section, origin), None)
        case ["findings", key, field] if field not in ("dismissed", "redacted", "source"):
            for origin in ("source", "malformed"):
                content = paths.put(content, join("findings", key, origin), None)
    return content


_LABELS = frozenset(
    {"source", "baseline_source", "commit", "baseline_name", "metric", "better", "unit"}
)
