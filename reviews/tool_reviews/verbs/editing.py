"""Starting and changing a review's working copy, and an editor's decisions on its findings."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any

from django.db import transaction

from reviews.models import Review, Role, User
from reviews.publishing.content.grounds import is_same
from reviews.publishing.content.outline import Change, join
from reviews.publishing.errors import Refused
from reviews.publishing.pages.prose import to_plain
from reviews.publishing.verbs.common import claiming, locked, log, require
from reviews.tool_reviews.content import (
    ClaimData,
    FindingData,
    ResultsData,
    ReviewContent,
    carrying,
    draft,
    origins,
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

_STANDING = ("kept", "merged", "unchecked")

Revise = Callable[[ReviewContent], ReviewContent]


def create_review(*, content: ReviewContent, actor: User, now: datetime) -> Review:
    """Start a draft. Without a slug it gets a free one, made from its title."""
    require(actor, Role.EDITOR)
    require_typed([Change(join(key or "?"), None, value) for key, value in content.items()])
    title = content.get("title")
    slug = content.get("slug") or Review.free_slug(title if isinstance(title, str) else "")
    typed = draft.tidy({"byline": actor.name, **content, "slug": slug})
    return add_review(origins.retyped({}, typed), actor=actor, now=now)


def edit_review(
    *, review_id: int, changes: Sequence[Change], actor: User, now: datetime
) -> WorkingReview:
    """Apply all of the changes or none. Raises `Clash` if a field is not as its writer saw it."""
    return WorkingReview.edit(review_id, changes, actor, now)


def take_real_text(
    *, review_id: int, changes: Sequence[Change], actor: User, now: datetime
) -> WorkingReview:
    """Mend a row's quote and place. A claim that is its quote, word for word, follows it."""
    content, following = WorkingReview.get(review_id).content, []
    for change in changes:
        match paths.split(change.path):
            case ["claims", key, "quote"] if isinstance(change.was, str):
                text = paths.get(content, path := join("claims", key, "text")) or ""
                if is_same(text, change.was) or is_same(text, to_plain(change.was)):
                    following.append(Change(path, text, to_plain(change.value) or change.value))
    return edit_review(review_id=review_id, changes=[*changes, *following], actor=actor, now=now)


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
    with claiming(content["slug"], "review"):
        storage.store(review, {}, content)
        log(review, "created", actor=actor, now=now)
    return review


def rewrite(
    review_id: int, revise: Revise, verb: str, detail: str, actor: User | None, now: datetime
) -> WorkingReview:
    """Replace a review's content with what `revise` makes of it, under its lock."""
    return WorkingReview.rewrite(review_id, revise, verb, detail, actor, now)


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
    judged = WorkingReview.get(review_id).quotes.findings
    stands = any(j.finding.id == finding_id and j.state in _STANDING for j in judged)
    with locked(review_id):
        copy = WorkingReview.get(review_id)
        finding = paths.get(copy.content, join("findings", finding_id)) if stands else None
        if not finding or "dismissed" in finding or "title" not in finding:
            raise Refused("Only a finding that stands can be carried over.")
        carried = carrying.carry(copy.content, finding, to)
        return copy.replace(carried, "carried a finding over", finding["title"], actor, now)


def lead_with(*, review_id: int, kind: str, note: str, actor: User, now: datetime) -> WorkingReview:
    """Put one safety finding first, where an unsafe review's banner takes it from."""
    require(actor, Role.EDITOR)

    def reorder(content: ReviewContent) -> ReviewContent:
        parts = origins.split(content, "safety")
        chosen = [each for each in parts if each.value == {"kind": kind, "note": note}][:1]
        if not chosen:
            raise Refused("That safety finding has been changed or removed. Load the page again.")
        parts.remove(chosen[0])
        return origins.with_section(content, "safety", chosen + parts)

    return rewrite(review_id, reorder, "chose the leading safety finding", note, actor, now)


def mark_retaken(*, review_id: int, path: str, actor: User, now: datetime) -> WorkingReview:
    """Vouch that the older measurements of a section, or of `checks.ID`, came out the same."""
    require(actor, Role.EDITOR)
    section, *claim = paths.split(path)

    def retake(content: ReviewContent) -> ReviewContent:
        def revise(name: str, each: origins.Taken) -> origins.Taken:
            meant = claim == [each.value.get("claim")] if section == "checks" else name == section
            is_older = each.origin.get("commit") not in origins.reviewed(content)
            return each.of({}) if meant and is_older else each

        return origins.revised(content, revise)

    return rewrite(review_id, retake, "took a measurement again", paths.label(path), actor, now)


def score_against(*, review_id: int, payload: Any, actor: User) -> Report:
    """Score a findings file against a review's snapshot and sources, and keep nothing."""
    require(actor, Role.EDITOR)
    files = checking.StoredFiles(WorkingReview.get(review_id).draft)
    if not (files.pin or files.source_files):
        raise Refused("This review has no snapshot to check quotes against.")
    return score_findings(payload, files.tree, files.sources, name="request body")
