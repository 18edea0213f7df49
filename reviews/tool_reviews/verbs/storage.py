"""A working copy's rows as one JSON value, and back."""

from collections.abc import Iterable, Mapping
from typing import Any, cast

from reviews.evidence.snapshots import Subject, identity
from reviews.models import Attachment, Claim, Finding, Review, Verdict
from reviews.models.reviews import Row
from reviews.publishing.verbs.common import change_slug
from reviews.tool_reviews.content import BOOKKEEPING, Json, ReviewContent, paths
from scoring.formats.jsontext import fingerprint

COLUMNS = ("slug", "title", "category", "example")
TABLES: dict[str, type[Row]] = {"claims": Claim, "findings": Finding, "attachments": Attachment}
VERDICT_KEYS = ("verdict", "why", "v2")


def load(review: Review) -> ReviewContent:
    content: Json = _filled(review, COLUMNS) | review.fields
    for name, model in TABLES.items():
        if rows := model._default_manager.filter(review=review):
            content[name] = [{"id": row.key, **_filled(row, _columns(model))} for row in rows]
    for row in review.verdicts.all():
        if row.key == Verdict.OVERALL:
            content |= _filled(row, _columns(Verdict))
        else:
            content.setdefault("v2", {})[row.key] = _filled(row, _columns(Verdict))
    return cast(ReviewContent, content)


def store(review: Review, before: ReviewContent, after: ReviewContent) -> None:
    """Write the rows that differ, and set the review's own columns for the caller to save."""
    if before:
        change_slug(review, after["slug"], "review")
    for name in COLUMNS:
        setattr(review, name, after.get(name, Review._meta.get_field(name).get_default()))  # type: ignore[union-attr]
    elsewhere = {*COLUMNS, *TABLES, *VERDICT_KEYS}
    review.fields = {key: value for key, value in after.items() if key not in elsewhere}
    package = Subject.within(after.get("snapshot", {})).package
    review.repository = identity(after.get("repo", "")) or (package.key if package else "")
    if review.pk is None:
        review.save()
    for name, model in TABLES.items():
        _store_rows(review, model, paths.get(before, name) or [], paths.get(after, name) or [])
    _store_rows(review, Verdict, _verdict_rows(before), _verdict_rows(after))


def _store_rows(review: Review, model: type[Row], old: list[Json], new: list[Json]) -> None:
    if gone := {row["id"] for row in old} - {row["id"] for row in new}:
        model._default_manager.filter(review=review, key__in=gone).delete()
    columns = _columns(model)
    changed = []
    for position, row in enumerate(new):
        if position >= len(old) or old[position] != row:
            values = _named(row, columns)
            changed.append(model(review=review, key=row["id"], position=position, **values))
    model._default_manager.bulk_create(
        changed,
        update_conflicts=True,
        unique_fields=["review", "key"],
        update_fields=["position", *columns],
    )


def content_hash(content: ReviewContent) -> str:
    """A hash of all that an editor can change."""
    return fingerprint({key: value for key, value in content.items() if key not in BOOKKEEPING})


def _verdict_rows(content: ReviewContent) -> list[Json]:
    overall = _named(content, _columns(Verdict))
    answers = {Verdict.OVERALL: overall, **content.get("v2", {})}
    return [{"id": key, **answer} for key, answer in answers.items() if answer]


def _columns(model: type[Row]) -> list[str]:
    bookkeeping = ("id", "review", "key", "position")
    return [field.name for field in model._meta.fields if field.name not in bookkeeping]


def _filled(row: object, columns: Iterable[str]) -> Json:
    values = ((name, getattr(row, name)) for name in columns)
    return {name: value for name, value in values if value not in (None, "") and value is not False}


def _named(row: Mapping[str, Any], columns: Iterable[str]) -> Json:
    return {name: row[name] for name in columns if name in row}
