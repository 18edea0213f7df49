"""An import's steps on one review, taken in memory and left on a stage.

Rules and rows come from the same functions as on the desk, and a test holds the two ways alike.
"""

from collections.abc import Callable
from datetime import datetime
from functools import partial

from django.db import transaction

from reviews.models import (
    Approval,
    Document,
    Entry,
    Event,
    Facet,
    Listing,
    Publication,
    Review,
    Revision,
    Watch,
)
from reviews.publishing.verbs import approval, listing, notify, publication
from reviews.publishing.verbs.common import reopen, voided
from reviews.publishing.verbs.staging import Stage
from reviews.tool_reviews.content import ReviewContent, carrying, draft
from reviews.tool_reviews.pages.article import ReviewArticle
from reviews.tool_reviews.verbs import checking, storage
from reviews.tool_reviews.verbs.working_copy import WorkingReview
from scoring.models import WeightSet


class StagedReview:
    copy: WorkingReview

    def __init__(self, slug: str, stage: Stage, weight_set: WeightSet, now: datetime) -> None:
        self.slug, self.stage, self.weight_set, self.now = slug, stage, weight_set, now
        self.afterwards: list[Callable[[], object]] = []
        """What is left to do in the transaction, once the rows are written."""
        self._stored: ReviewContent = {}

    @property
    def review(self) -> Review:
        return self.copy.review

    def create(self, content: ReviewContent) -> None:
        pk = self.stage.new_id(Document)
        review = Review(pk=pk, id=pk, kind=Review.KIND, updated_at=self.now)
        storage.set_columns(review, content := draft.tidy(content))
        self._hold(review, carrying.in_step(content, content))
        self._log("created")

    def open(self, review: Review) -> None:
        self._stored = storage.load(review)
        self._hold(review, carrying.in_step(self._stored, self._stored))

    def replace(self, new: ReviewContent) -> None:
        review, content = self.review, self.copy.tidy(new)
        if content == self.copy.content:
            return
        before = self.copy.reliances
        self._hold(review, content)
        self.copy.record_grounds(before)
        storage.set_columns(review, content)
        if review.revision_id:
            self._log(*voided(review))
        reopen(review, Document.State.SETTLED if self.copy.is_as_settled else Document.State.DRAFT)
        review.edition, review.updated_at = review.edition + 1, self.now
        self._log("imported")
        if not checking.is_quick(work := self.copy.draft):
            queue = partial(checking.queue_if_slow, review, work, actor=None, now=self.now)
            self.afterwards.append(queue)
        elif self.copy.evidence != review.evidence:
            remember = partial(checking.remember, review, self.copy.evidence)
            self.afterwards.append(partial(transaction.on_commit, remember, robust=True))

    def publish(self) -> None:
        """Raises `Blocked`, with nothing staged."""
        review, new_id = self.review, self.stage.new_id
        revision = approval.revision_of(review, self.copy.frozen, actor=None, now=self.now)
        revision.pk = new_id(Revision)
        signed = publication.lone_approval(revision, actor=None, now=self.now)
        signed.pk = new_id(Approval)
        live = publication.publication_of(review, signed, actor=None, now=self.now)
        earlier = listing.history(review) if review.live_id else []
        live.number = len(earlier) + 1
        rendered = ReviewArticle.listed([*earlier, live])
        live.pk = new_id(Publication)  # With an id, pages would look for its withholding.
        self.stage.add(self.slug, revision, signed, live, *rendered.rows())
        self._log(*publication.signed_alone(signed))
        self._log(*publication.published(live, signed))
        if review.live_id:
            self.stage.delete(self.slug, Facet, "listing_id", review.live_id)
            self.stage.delete(self.slug, Listing, "publication_id", review.live_id)
            self.stage.delete(self.slug, Entry, "publication_id", review.live_id)
        reopen(review, Document.State.SETTLED)
        review.live, review.sent_back, review.updated_at = live, False, self.now
        self.copy.mark_settled()
        if earlier and self.copy.outdated_watch():
            self.stage.delete(self.slug, Watch, "review_id", review.pk)
        if review.owner_id:
            tell = partial(notify.authors, review, "published", actor=None, now=self.now)
            self.afterwards.append(tell)

    def save(self) -> None:
        """Stage the working copy as it now stands."""
        self.stage.save(self.slug, self.review, but=["evidence"])
        for model, (old, new) in storage.lists(self._stored, self.copy.content).items():
            if old and old != new:
                self.stage.delete(self.slug, model, "review_id", self.review.pk)
            if old != new:
                self.stage.add(self.slug, *storage.changed_rows(model, self.review, [], new))

    def _hold(self, review: Review, content: ReviewContent) -> None:
        self.copy = WorkingReview(review, content)
        self.copy.weight_set = self.weight_set

    def _log(self, verb: str, detail: str = "") -> None:
        event = Event(document_id=self.review.pk, verb=verb, detail=detail, at=self.now)
        self.stage.add(self.slug, event)
