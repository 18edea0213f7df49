"""Starting and changing a review's working copy, and an editor's decisions on its findings."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any

from django.db import transaction

from reviews.models import Review, Role, User
from reviews.publishing.content.outline import Change, join
from reviews.publishing.errors import Refused
from reviews.publishing.verbs.common import locked, log, require
from reviews.tool_reviews.content import (
    ClaimData,
    FindingData,
    ResultsData,
    ReviewContent,
    draft,
    paths,
)
from reviews.tool_reviews.verbs import checking, storage
from reviews.tool_reviews.verbs.changes import require_typed
from reviews.tool_reviews.verbs.working_copy import WorkingReview
from scoring.findings.locators import parse_locator
from scoring.findings.report import Report
from scoring.findings.score import score_findings
from scoring.formats import InputError
from scoring.scorecard.results import Results

Revise = Callable[[ReviewContent], ReviewContent]


def create_review(*, content: ReviewContent, actor: User, now: datetime) -> Review:
    """Start a draft. Without a slug it gets a free one, made from its title."""
    require(actor, Role.EDITOR)
    require_typed([Change(join(key or "?"), None, value) for key, value in content.items()])
    title = content.get("title")
    slug = content.get("slug") or Review.free_slug(title if isinstance(title, str) else "")
    return add_review({"byline": actor.name, **content, "slug": slug}, actor=actor, now=now)


def edit_review(
    *, review_id: int, changes: Sequence[Change], actor: User, now: datetime
) -> WorkingReview:
    """Apply all of the changes or none. Raises `Clash` if a field is not as its writer saw it."""
    return WorkingReview.edit(review_id, changes, actor, now)


def put_measurements(
    *,
    review_id: int,
    results: ResultsData,
    was: ResultsData | None = None,
    actor: User,
    now: datetime,
) -> WorkingReview:
    """Put the sections that a results file names. `was` holds those that they replace."""
    slug = Review.objects.values_list("slug", flat=True).get(pk=review_id)
    read = Results.read({"slug": slug, **results}, name="results").data()
    if read.pop("slug") != slug:
        raise InputError(f"results: slug: these are for {results['slug']!r}, not {slug!r}")
    changes = [Change(key, (was or {}).get(key), read.get(key)) for key in results if key != "slug"]
    return edit_review(review_id=review_id, changes=changes, actor=actor, now=now)


def add_claim(*, review_id: int, claim: ClaimData, actor: User, now: datetime) -> WorkingReview:
    return add_row(review_id, "claims", claim, actor, now)


def add_row(
    review_id: int, rows: str, row: Mapping[str, Any], actor: User, now: datetime
) -> WorkingReview:
    """Add a claim or a finding under the next free id, unless that very one is there."""
    require(actor, Role.EDITOR)
    row = {key: value for key, value in row.items() if value}

    def append(content: ReviewContent) -> ReviewContent:
        if any(row.items() <= other.items() for other in paths.get(content, rows) or []):
            return content
        return paths.put(content, join(rows, next(paths.new_ids(content, rows))), row)

    verb = f"added a {paths.NAMES[rows]}"
    return rewrite(review_id, append, verb, row.get("text") or row.get("title", ""), actor, now)


def add_review(content: ReviewContent, *, actor: User | None, now: datetime) -> Review:
    content = draft.tidy(content)
    review = Review(kind=Review.KIND, owner=actor, updated_at=now)
    with storage.claiming(content["slug"]):
        storage.store(review, {}, content)
        log(review, "created", actor=actor, now=now)
    return review


def rewrite(
    review_id: int, revise: Revise, verb: str, detail: str, actor: User | None, now: datetime
) -> WorkingReview:
    """Replace a review's content with what `revise` makes of it, under its lock."""
    with locked(review_id):
        copy = WorkingReview.get(review_id)
        return copy.replace(revise(copy.content), verb, detail, actor, now)


@transaction.atomic
def add_finding(
    *, review_id: int, finding: FindingData, was_read: bool = False, actor: User, now: datetime
) -> WorkingReview:
    """`was_read` says that the editor had the quoted file open, and lists it as read."""
    copy = add_row(review_id, "findings", finding, actor, now)
    place, read = parse_locator(finding["path"]), paths.get(copy.content, "audit.files_read")
    if not was_read or place.is_source or place.name in (read or []):
        return copy
    change = Change("audit.files_read", read, [*(read or []), place.name])
    return edit_review(review_id=review_id, changes=[change], actor=actor, now=now)


def carry_over(
    *, review_id: int, finding_id: str, to: str, actor: User, now: datetime
) -> WorkingReview:
    """Make a finding count in a sub-score: `to` is `docs`, or the kind of safety finding."""
    require(actor, Role.EDITOR)
    copy = WorkingReview.get(review_id)
    judged = next((j for j in copy.quotes.findings if j.finding.id == finding_id), None)
    if judged is None or judged.state not in ("kept", "merged", "unchecked"):
        raise Refused("Only a finding that stands can be carried over.")
    title = judged.finding.title
    path = "docs.wrong_instructions" if to == "docs" else "safety.findings"

    def append(content: ReviewContent) -> ReviewContent:
        rows = paths.get(content, path) or []
        if title in [row if to == "docs" else row.get("note") for row in rows]:
            return content
        row = title if to == "docs" else {"kind": to, "note": title}
        return paths.put(content, path, [*rows, row])

    return rewrite(review_id, append, "carried a finding over", title, actor, now)


def score_against(*, review_id: int, payload: Any, actor: User) -> Report:
    """Score a findings file against a review's snapshot and sources, and keep nothing."""
    require(actor, Role.EDITOR)
    files = checking.StoredFiles(WorkingReview.get(review_id).draft)
    if not (files.pin or files.source_files):
        raise Refused("This review has no snapshot to check quotes against.")
    return score_findings(payload, files.tree, files.sources, name="request body")
