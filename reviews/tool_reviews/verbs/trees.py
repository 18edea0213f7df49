"""Importing and exporting a tree of files."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from django.db import transaction

from reviews.models import Document, Listing, Review
from reviews.publishing import blobs
from reviews.publishing.content.outline import as_text
from reviews.publishing.errors import Blocked
from reviews.publishing.verbs import publication
from reviews.tool_reviews.content import ReviewContent, draft, merging, paths, revision, tree
from reviews.tool_reviews.content.comparison import differences
from reviews.tool_reviews.content.tree import ResultsTree
from reviews.tool_reviews.verbs import editing, weights
from reviews.tool_reviews.verbs.working_copy import WorkingReview
from scoring.models import WeightSet
from scoring.scorecard import rollup
from scoring.scorecard.rules import WeightTable

UPDATE_NOTE = {"kind": "update", "note": "Updated by an import."}


@dataclass
class ImportReport:
    created: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    published: list[str] = field(default_factory=list)
    held_back: dict[str, str] = field(default_factory=dict)
    score_differences: list[str] = field(default_factory=list)
    new_weights: WeightSet | None = None


def import_tree(*, source: ResultsTree, publish: bool, now: datetime) -> ImportReport:
    """Load every review as a draft, or none. What was edited on the desk is never overwritten."""
    entries = [source.entry(slug) for slug in source.slugs]
    for entry in entries:
        for attachment in entry.content.get("attachments", []):
            if not blobs.exists(attachment["sha256"]):
                blobs.put(source.attachment(attachment["sha256"]))
    report = ImportReport()
    with transaction.atomic():
        in_force = _adopt_weights(source, report, now)
        for entry in entries:
            content = draft.tidy(entry.content)
            if source.weights or source.friction:
                content["rules"] = entry.rules.data()
            report.score_differences += _score_differences(source, content, in_force)
            copy, only_the_trees = _load(content, in_force, report, now)
            if publish and copy.review.state != Document.State.SETTLED:
                _publish(copy, only_the_trees, report, now)
    return report


def export_files() -> Iterator[tuple[str, bytes]]:
    """The published reviews as `tree.files` streams them."""
    in_force = WeightSet.in_force()
    return tree.files(_live_revisions(), in_force.table, in_force.friction, blobs.read)


def _live_revisions() -> Iterator[str]:
    """In batches by slug, so that a slow reader holds no cursor open."""
    live = Listing.objects.filter(retracted=False).order_by("slug")
    texts = live.values_list("slug", "publication__approval__revision__text")
    batch = list(texts[:200])
    while batch:
        yield from (text for _, text in batch)
        batch = list(texts.filter(slug__gt=batch[-1][0])[:200])


def _adopt_weights(source: ResultsTree, report: ImportReport, now: datetime) -> WeightSet:
    """The weights that the tree names go into force, unless an admin has set the site's own."""
    current = WeightSet.in_force()
    if current.created_by_id:
        return current
    ours, theirs = current.table.data(), source.weights.data() if source.weights else {}
    merged = {key: ours.get(key, {}) | theirs.get(key, {}) for key in ours | theirs}
    in_force = weights.add_weight_set(
        table=WeightTable.model_validate(merged),
        friction=source.friction or current.friction,
        note="Imported from a tree of results",
        replaces=current.version,
        actor=None,
        now=now,
    )
    report.new_weights = in_force if in_force.version != current.version else None
    return in_force


def _load(
    content: ReviewContent, in_force: WeightSet, report: ImportReport, now: datetime
) -> tuple[WorkingReview, bool]:
    """Returns the working copy, and whether all that it would publish came from the tree."""
    slug, brought = content["slug"], merging.fingerprints(content)

    def unpinned(work: ReviewContent) -> ReviewContent:
        own = work.get("rules") == in_force.rules_for(work.get("category", "")).data()
        return paths.put(work, "rules", None) if own else work

    review = Review.objects.filter(slug=slug).first()
    if review is None:
        review = editing.add_review(unpinned(content), actor=None, now=now)
        copy, only_the_trees = WorkingReview(review, unpinned(content)), True
        report.created.append(slug)
    else:
        live = review.live.approval if review.live else None
        published = merging.fingerprints(revision.thaw(live.revision.data)) if live else {}
        last = review.imported or published

        def merge(current: ReviewContent) -> ReviewContent:
            merged = merging.merge(current, content, last=last, published=published)
            return unpinned(merged) if merged.get("rules") != current.get("rules") else merged

        copy = editing.rewrite(review.pk, merge, "imported", "", None, now)
        rules = ReviewContent(rules=copy.rules.data()) if "rules" in content else {}
        note = copy.content.get("change") in (None, UPDATE_NOTE, content.get("change"))
        only_the_trees = review.state == Document.State.SETTLED or (
            note and merging.fingerprints(copy.content | rules) == brought
        )
        (report.updated if copy.review.edition != review.edition else report.unchanged).append(slug)
    Review.objects.filter(pk=review.pk).update(imported=brought)
    return copy, only_the_trees


def _publish(
    copy: WorkingReview, only_the_trees: bool, report: ImportReport, now: datetime
) -> None:
    review = copy.review
    if not only_the_trees:
        report.held_back[review.slug] = "It has edits from the desk, which need an approval."
    elif review.live and review.live.is_retraction:
        report.held_back[review.slug] = "It was retracted here, so it needs an approval."
    else:
        if review.live:
            noted = ReviewContent(change=UPDATE_NOTE)
            editing.rewrite(review.pk, lambda work: work | noted, "imported", "", None, now)
        try:
            publication.publish_imported(document_id=review.pk, now=now)
        except Blocked as blocked:
            report.held_back[review.slug] = " ".join(notice.message for notice in blocked.blockers)
        else:
            report.published.append(review.slug)


def _score_differences(
    source: ResultsTree, content: ReviewContent, in_force: WeightSet
) -> list[str]:
    if (recorded := source.recorded_score(content["slug"])) is None:
        return []
    work = draft.read(content).draft
    computed = rollup.score(work, work, work.rules or in_force.rules_for(work.category)).data()
    if not isinstance(recorded, dict):
        return [f"data/scores/{work.slug}.json: should be an object"]
    return [
        f"data/scores/{work.slug}.json: {found.path} is {as_text(found.before) or 'null'} "
        f"there, and {as_text(found.after) or 'null'} when computed"
        for found in differences(recorded, computed)
    ]
