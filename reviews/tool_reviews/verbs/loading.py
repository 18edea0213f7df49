"""Loading one review of a tree, through the verbs that the desk uses."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from django.db import transaction

from reviews.evidence.leaks import finder_for
from reviews.models import Document, Review
from reviews.publishing.content.outline import quoted
from reviews.publishing.errors import Blocked, Refused
from reviews.publishing.verbs import publication, withheld
from reviews.tool_reviews.content import ReviewContent, merging, paths, revision
from reviews.tool_reviews.content.tree import IN_FILES
from reviews.tool_reviews.verbs import editing
from reviews.tool_reviews.verbs.working_copy import WorkingReview
from scoring.formats import InputError
from scoring.formats.jsontext import strings
from scoring.models import WeightSet

UPDATE_NOTE = {"kind": "update", "note": "Updated by an import."}

# `Review.imported` has these beside the hashes of what the last import brought: the revision that
# the tree was exported from, and the edition at which nothing from the desk awaited approval.
_EXPORT = "exported_from"
_CLEAN_EDITION = "clean_edition"


@dataclass(frozen=True)
class Incoming:
    content: ReviewContent
    exported_from: str


@dataclass
class Outcome:
    fate: Literal["created", "updated", "unchanged"]
    published: bool = False
    held_back: str = ""


def check(review: Review, incoming: Incoming) -> None:
    """Raise `InputError` if the tree clashes with what was done to its review here."""
    copy = WorkingReview.of(review)
    copy.tidy(_merged(copy, incoming))


def load(incoming: Incoming, *, publish: bool, now: datetime) -> Outcome:
    """Save, and then publish, in two short transactions. Run again, it does what is left to do."""
    existing = Review.objects.filter(kind=Review.KIND, slug=incoming.content["slug"]).first()
    try:
        if existing:
            review, outcome = _update(existing.pk, incoming, publish, now)
        else:
            review = _create(incoming, now)
            outcome = Outcome("created")
    except (InputError, Refused) as error:
        # An editor has got there first, since the tree was checked.
        return Outcome("unchanged", held_back=str(error))
    if publish and not outcome.held_back and review.state != Document.State.SETTLED:
        try:
            publication.publish_imported(document=review, now=now)
            outcome.published = True
        except Blocked as blocked:
            outcome.held_back = " ".join(notice.message for notice in blocked.blockers)
        except Refused as refusal:
            outcome.held_back = str(refusal)
    return outcome


@transaction.atomic
def _create(incoming: Incoming, now: datetime) -> Review:
    review = editing.add_review(_without_the_sites_rules(incoming.content), actor=None, now=now)
    _note_import(review, incoming, is_clean=True)
    return review


def _update(
    review_id: int, incoming: Incoming, publish: bool, now: datetime
) -> tuple[Review, Outcome]:
    with WorkingReview.locked(review_id) as before:
        review = before.review
        merged = _merged(before, incoming)
        if text := _withheld_text_in(before, merged):
            message = f"It was left out, since it would bring back withheld text: {text}."
            return review, Outcome("unchanged", held_back=message)

        was_settled = review.state == Document.State.SETTLED
        was_clean = was_settled or (review.imported or {}).get(_CLEAN_EDITION) == review.edition
        after = editing.save_content(before, merged, "imported", "", None, now)
        outcome = Outcome("unchanged" if after.content == before.content else "updated")
        is_clean = was_clean or _holds_only(after, incoming.content)
        if publish and review.state != Document.State.SETTLED:
            if not is_clean:
                outcome.held_back = "It has edits from the desk, which need an approval."
            elif review.live and review.live.is_retraction:
                outcome.held_back = "It was retracted here, so it needs an approval."
            elif review.live:
                noted = after.content | ReviewContent(change=UPDATE_NOTE)
                editing.save_content(after, noted, "imported", "", None, now)
        _note_import(review, incoming, is_clean=is_clean)
    return review, outcome


def _note_import(review: Review, incoming: Incoming, *, is_clean: bool) -> None:
    review.imported = merging.fingerprints(incoming.content) | {
        _EXPORT: incoming.exported_from,
        _CLEAN_EDITION: review.edition if is_clean else None,
    }
    review.save(update_fields=["imported"])


def _merged(copy: WorkingReview, incoming: Incoming) -> ReviewContent:
    """The working copy, with the fields that have changed in the tree."""
    review = copy.review
    tree = incoming.content
    live = review.live.approval if review.live else None
    published = merging.fingerprints(revision.thaw(live.revision.data)) if live else {}
    own = review.publications.filter(approval__sha256=incoming.exported_from).signed().last()

    last = dict(review.imported or published)
    last.pop(_CLEAN_EDITION, None)
    if last.pop(_EXPORT, None) != incoming.exported_from and own and own.approval:
        # An export of one of this site's own versions brings only what was edited in it.
        last = merging.fingerprints(revision.thaw(own.approval.revision.data))
    elif not (incoming.exported_from and review.imported):
        # Nothing shows that the tree ever had the rest, such as a maker's answers.
        last = {key: value for key, value in last.items() if key in IN_FILES or key in tree}

    is_behind = own is not None and own.pk != review.live_id
    merged = merging.merge(
        copy.content, tree, last=last, published=published, may_replace_published=not is_behind
    )
    if merged.get("rules") == copy.content.get("rules"):
        return merged
    return _without_the_sites_rules(merged)


def _without_the_sites_rules(content: ReviewContent) -> ReviewContent:
    """A review keeps the tree's weights only where they differ from those in force."""
    in_force = WeightSet.in_force().rules_for(content.get("category", ""))
    return paths.put(content, "rules", None) if content.get("rules") == in_force.data() else content


def _withheld_text_in(copy: WorkingReview, merged: ReviewContent) -> str | None:
    """A text that the tree would add to the working copy, and that only withheld versions have."""
    if merged == copy.content:
        return None
    finder = finder_for(withheld.withheld_values(copy.review))
    added = set(finder.found_in("\n".join(strings(merged))))
    added -= set(finder.found_in("\n".join(strings(copy.content))))
    return quoted(min(added), 60) if added else None


def _holds_only(copy: WorkingReview, tree: ReviewContent) -> bool:
    """Whether all that the working copy would publish came from the tree."""
    if copy.content.get("change") not in (None, UPDATE_NOTE, tree.get("change")):
        return False
    content = copy.content.copy()
    if "rules" in tree:
        content["rules"] = copy.rules.data()
    return merging.fingerprints(content) == merging.fingerprints(tree)
