"""What a person may type into a review, and what else follows when they do."""

from collections.abc import Sequence

from reviews.publishing.content.outline import Change, join
from reviews.publishing.errors import Refused
from reviews.tool_reviews.content import BOOKKEEPING, ReviewContent, draft, paths
from scoring.formats import InputError

# Rocky writes these, and a person can at most clear one of the last three.
NOT_TYPED = frozenset(
    {
        "example",
        "provenance",
        "snapshot",
        "frozen_evidence",
        *BOOKKEEPING,
        "lab",
        "openssf",
        "rules",
    }
)
CLEARABLE = frozenset({"lab", "openssf", "rules"})


def require_typed(changes: Sequence[Change]) -> None:
    for change in changes:
        match paths.split(change.path):
            case [key] if key in CLEARABLE and change.value is None:
                pass
            case ["attachments", _, "caption" | "public"] | ["replies", _, "status" | "reply"]:
                pass
            case ["attachments" | "hides" | "replies", _] if change.value is None:
                pass
            case [key, *_] if key in NOT_TYPED or key in ("attachments", "replies"):
                raise InputError(f"{change.path}: Rocky fills this in; it cannot be typed")


def changed(content: ReviewContent, change: Change) -> ReviewContent:
    if change.path in ("repo", "commit") and paths.get(content, "snapshot.commit"):
        raise InputError(f"{change.path}: it comes from the snapshot; pin another to change it")
    _require_row(content, change.path)
    draft.require_rows(content := paths.put(content, change.path, change.value))
    return _mended(content, change.path)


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


def _mended(content: ReviewContent, path: str) -> ReviewContent:
    """Note the fields of an imported row that a person changes, so that no later file undoes it."""
    match paths.split(path):
        case ["claims" | "findings" as rows, key, field] if field not in ("source", "mended"):
            row = dict(paths.get(content, join(rows, key)))
        case _:
            return content
    if (
        field != "dismissed"
        and "identity" in row
        and (row.keys() & {"source", "mended"} or rows == "claims")
    ):
        row["mended"] = " ".join(sorted({field, *row.get("mended", "").split()}))
    if field not in ("dismissed", "redacted"):
        row = {name: value for name, value in row.items() if name not in ("source", "malformed")}
    return paths.put(content, join(rows, key), row)
