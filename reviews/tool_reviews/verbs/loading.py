"""What a tree does to each review, prepared while editors go on working."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter
from typing import Any, Literal

from django.db import IntegrityError

from reviews.evidence.leaks import finder_for
from reviews.models import Document, Review
from reviews.publishing.content.outline import quoted
from reviews.publishing.errors import Blocked
from reviews.publishing.verbs import listing, withheld
from reviews.publishing.verbs.staging import Stage, chunks
from reviews.tool_reviews.content import ReviewContent, merging, paths, revision
from reviews.tool_reviews.content.tree import IN_FILES
from reviews.tool_reviews.verbs.staged import StagedReview
from reviews.tool_reviews.verbs.working_copy import WorkingReview
from scoring.formats import InputError
from scoring.formats.jsontext import strings
from scoring.models import WeightSet

UPDATE_NOTE = {"kind": "update", "note": "Updated by an import."}

# Among the hashes of what the last import brought, the revision that it was exported from.
_EXPORT = "exported_from"
_STANDING = [each.attname for each in Document._meta.concrete_fields]


@dataclass
class Outcome:
    seen: tuple[Any, ...] | None
    """The document's columns when it was read, its id first. A new one had none."""
    fate: Literal["created", "updated", "unchanged"] = "created"
    published: bool = False
    held_back: str = ""
    writes: bool = False
    afterwards: list[Callable[[], object]] = field(default_factory=list)


@dataclass
class Load:
    stage: Stage
    contents: Mapping[str, ReviewContent]
    exports: Mapping[str, str]
    """By slug, the hash of the revision that it was exported from, if it was."""
    in_force: WeightSet
    publish: bool
    now: datetime
    outcomes: dict[str, Outcome] = field(default_factory=dict)

    def prepare(self, slugs: Sequence[str]) -> None:
        found = Review.objects.filter(kind=Review.KIND, slug__in=slugs)
        reviews = {each.slug: each for each in found.select_related("live__approval__revision")}
        self.stage.begin_batch(len(slugs))
        for slug in slugs:
            self.outcomes[slug] = self._prepare(self.contents[slug], reviews.get(slug))
        self.stage.flush()

    def catch_up(self, *, locking: bool = False) -> None:
        """Prepare again the reviews that someone has touched since they were read."""
        documents = Document.objects.filter(kind=Review.KIND).order_by("pk")
        documents = documents.select_for_update() if locking else documents
        for slugs in chunks([slug for slug, outcome in self.outcomes.items() if outcome.writes]):
            rows = documents.filter(slug__in=slugs).values_list("slug", *_STANDING)
            standing = {row[0]: row[1:] for row in rows}
            if moved := [slug for slug in slugs if standing.get(slug) != self.outcomes[slug].seen]:
                self.stage.discard(moved)
                self.prepare(moved)

    def write(self) -> None:
        """Call it inside a transaction."""
        self.catch_up(locking=True)
        # Nobody else can be rendering a new review, so only older ones wait for their turn.
        older = [each.seen[0] for each in self.outcomes.values() if each.seen and each.published]
        if older:
            listing.take_turns()
        try:
            self.stage.write()
        except IntegrityError as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"Nothing was loaded, so run the import again: {cause}") from None
        if older:
            listing.render_again(listing.neighbours(*older))
        for outcome in self.outcomes.values():
            for step in outcome.afterwards:
                step()

    def _prepare(self, content: ReviewContent, review: Review | None) -> Outcome:
        staged = StagedReview(content["slug"], self.stage, self.in_force, self.now)
        seen = attrgetter(*_STANDING)(review) if review else None
        outcome = Outcome(seen, afterwards=staged.afterwards)
        brought, only_the_trees = merging.fingerprints(content), True
        if review is None:
            staged.create(self._unpinned(content))
        else:
            edition, was_settled = review.edition, review.state == Document.State.SETTLED
            staged.open(review)
            merged = self._merged(review, staged.copy.content, content)
            if text := _withheld_text_in(staged.copy, merged):
                said = f"It was left out, since it would bring back withheld text: {text}."
                return Outcome(seen, fate="unchanged", held_back=said)
            staged.replace(merged)
            outcome.fate = "unchanged" if review.edition == edition else "updated"
            only_the_trees = was_settled or _holds_only(staged, content, brought)
        edition = staged.review.edition
        if self.publish and staged.review.state != Document.State.SETTLED:
            outcome.held_back = _publish(staged, only_the_trees)
            outcome.published = not outcome.held_back
        imported = brought | {_EXPORT: self.exports[content["slug"]]}
        outcome.writes = (
            outcome.fate != "unchanged"
            or outcome.published
            or (staged.review.edition, staged.review.imported) != (edition, imported)
        )
        if outcome.writes:
            staged.review.imported = imported
            staged.save()
        return outcome

    def _merged(self, review: Review, current: ReviewContent, tree: ReviewContent) -> ReviewContent:
        live = review.live.approval if review.live else None
        published = merging.fingerprints(revision.thaw(live.revision.data)) if live else {}
        export = self.exports[review.slug]
        own = review.publications.filter(approval__sha256=export).signed().last()
        last = dict(review.imported or published)
        if last.pop(_EXPORT, None) != export and own and own.approval:
            # An export of one of this site's own versions brings only what was edited in it.
            last = merging.fingerprints(revision.thaw(own.approval.revision.data))
        elif not (export and review.imported):
            # Nothing shows that the tree ever had the rest, such as a maker's answers.
            last = {key: value for key, value in last.items() if key in IN_FILES or key in tree}
        is_behind = own is not None and own.pk != review.live_id
        merged = merging.merge(
            current, tree, last=last, published=published, may_replace_published=not is_behind
        )
        return self._unpinned(merged) if merged.get("rules") != current.get("rules") else merged

    def _unpinned(self, work: ReviewContent) -> ReviewContent:
        own = work.get("rules") == self.in_force.rules_for(work.get("category", "")).data()
        return paths.put(work, "rules", None) if own else work


def _withheld_text_in(copy: WorkingReview, merged: ReviewContent) -> str | None:
    """A text that the tree would add to the working copy, and that only withheld versions have."""
    if merged == copy.content or not (values := withheld.withheld_values(copy.review)):
        return None
    finder = finder_for(values)
    before, after = (set(finder.found_in("\n".join(strings(c)))) for c in (copy.content, merged))
    return quoted(min(after - before), 60) if after - before else None


def _holds_only(staged: StagedReview, tree: ReviewContent, brought: merging.Prints) -> bool:
    """Whether all that the working copy would publish came from the tree."""
    copy = staged.copy
    rules = ReviewContent(rules=copy.rules.data()) if "rules" in tree else {}
    note = copy.content.get("change") in (None, UPDATE_NOTE, tree.get("change"))
    return note and merging.fingerprints(copy.content | rules) == brought


def _publish(staged: StagedReview, only_the_trees: bool) -> str:
    """Returns why it is held back, if it is."""
    live = staged.review.live
    if not only_the_trees:
        return "It has edits from the desk, which need an approval."
    if live and live.is_retraction:
        return "It was retracted here, so it needs an approval."
    if live:
        staged.replace(staged.copy.content | ReviewContent(change=UPDATE_NOTE))
    try:
        staged.publish()
    except Blocked as blocked:
        return " ".join(notice.message for notice in blocked.blockers)
    return ""
