"""Starting and changing a review's working copy."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any

from reviews.models import Review, Role, User
from reviews.publishing.content.outline import Change, join
from reviews.publishing.verbs.common import log, require
from reviews.tool_reviews.content import draft, paths
from reviews.tool_reviews.content.types import ClaimData, ResultsData, ReviewContent
from reviews.tool_reviews.verbs import storage
from reviews.tool_reviews.verbs.changes import require_typed
from reviews.tool_reviews.verbs.working_copy import WorkingReview
from scoring.formats.errors import InputError
from scoring.scorecard.results import Results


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
    review_id: int,
    revise: Callable[[ReviewContent], ReviewContent],
    verb: str,
    detail: str,
    actor: User | None,
    now: datetime,
) -> WorkingReview:
    """Replace a review's content with what `revise` makes of it, under its lock."""
    return WorkingReview.rewrite(
        review_id, lambda old: revise(old.content), verb, detail, actor, now
    )
