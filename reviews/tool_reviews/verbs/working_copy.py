"""A review's working copy, scored as it stands."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, Self, cast

from django.db import transaction

from reviews.models import Document, Publication, Review, User, Watch
from reviews.publishing.content.frozen import Frozen
from reviews.publishing.content.grounds import Reliance
from reviews.publishing.content.outline import Change, join
from reviews.publishing.verbs.common import content_changed
from reviews.publishing.verbs.editing import WorkingCopy, note_blockers
from reviews.tool_reviews.content import (
    ReviewContent,
    ReviewRevision,
    StoredChecks,
    carrying,
    origins,
    reliances,
    revision,
    subject,
)
from reviews.tool_reviews.content.comparison import compare
from reviews.tool_reviews.content.draft import Draft, Finished, read, tidy
from reviews.tool_reviews.content.paths import OUTLINE, put, retiring
from reviews.tool_reviews.content.quotes import leaks
from reviews.tool_reviews.content.quotes.exposure import Secrets
from reviews.tool_reviews.content.quotes.redaction import Redaction
from reviews.tool_reviews.content.quotes.standing import Standing
from reviews.tool_reviews.verbs import answered, cautions, changes, checking, hooks, storage
from scoring.models import WeightSet
from scoring.scorecard import locks, rollup
from scoring.scorecard.locks import Notice
from scoring.scorecard.results import SECTIONS
from scoring.scorecard.rollup import Scorecard
from scoring.scorecard.rules import Rules


class WorkingReview(WorkingCopy[Review, ReviewContent]):
    model, outline = Review, OUTLINE
    compare = staticmethod(compare)
    changed = staticmethod(changes.changed)

    def __init__(self, review: Review, content: ReviewContent) -> None:
        self.review = self.document = review
        self.content = content

    @classmethod
    def of(cls, review: Review) -> Self:
        # An earlier release left a finding's charge in place when the finding was dismissed.
        return cls(review, carrying.in_step(content := storage.load(review), content))

    @property
    def draft(self) -> Draft:
        return self._finished.draft

    @cached_property
    def weight_set(self) -> WeightSet:
        return WeightSet.in_force()

    @cached_property
    def rules(self) -> Rules:
        return self.draft.rules or self.weight_set.rules_for(self.draft.category)

    @cached_property
    def card(self) -> Scorecard:
        return rollup.score(self._public_draft, self._public_draft, self.rules)

    @cached_property
    def evidence(self) -> StoredChecks:
        return checking.current(self.review, self.draft)

    @cached_property
    def quotes(self) -> Standing:
        return Standing(self.draft, self.evidence)

    @cached_property
    def blockers(self) -> list[Notice]:
        work = self.draft
        history = work.provenance is not None
        found = [
            *self._finished.unfinished,
            *locks.blockers(work, work, work, self.card, has_provenance=history),
            *self.quotes.blockers(),
            *leaks.blockers(self.quotes, self.public_data),
            *self.shared_blockers(self.public_data),
            *(notice for check in hooks.BLOCKERS for notice in check(self)),
        ]
        return found + note_blockers(self.review, self.content)

    @cached_property
    def warnings(self) -> list[Notice]:
        return [notice for check in cautions.CHECKS for notice in check(self)]

    @cached_property
    def facts(self) -> subject.Facts:
        """What the snapshot says of the tool. A review that an older release pinned kept none."""
        if self.review.about or not checking.is_quick(self.draft):
            return cast(subject.Facts, self.review.about)
        pin = self.content.get("snapshot", {})
        return (
            {"now": subject.said(checking.about(pin["archive"]), None, {})}
            if self.draft.frozen_evidence is None and pin
            else {}
        )

    @cached_property
    def exposed(self) -> list[int]:
        if not (self.review.live_id and self.quotes.redaction.inputs):
            return []
        return checking.exposed(self.review, Secrets.of(self.quotes))

    @property
    def secrets(self) -> Sequence[str]:
        return Redaction(self.draft.findings, self.draft.hides).secrets

    @classmethod
    def parts(cls, data: ReviewRevision) -> Iterator[tuple[str, Any]]:
        yield from leaks.written_parts(data)
        yield "lab", data.get("lab", {}).get("report")
        for finding in data.get("audit", {}).get("findings", []):
            yield join("findings", finding["id"]), [finding.get("text"), finding.get("context")]

    @classmethod
    def own_words(cls, data: ReviewRevision) -> Iterator[str]:
        return revision.own_words(data)

    @classmethod
    def public_files(cls, data: ReviewRevision) -> list[str]:
        return [file["sha256"] for file in revision.public_files(data)]

    @cached_property
    def reliances(self) -> list[Reliance]:
        in_the_lab = {key for checked in hooks.CHECKED for key in checked(self.review)}
        return list(reliances.of(self.content, in_the_lab, self._quote_stands))

    def _quote_stands(self, claim_id: str) -> bool:
        """Whether it was found or, where it cannot be looked for, readers may have seen it."""
        if found := self.quotes.claims.get(claim_id):
            return "status" in found
        return self.review.live_id is not None

    @cached_property
    def frozen(self) -> Frozen:
        return Frozen(
            data=self.public_data,
            blockers=self.blockers,
            warnings=self.warnings,
            score=self.card.score,
            grade=self.card.grade or "",
            pending=self.card.grade_status == "pending_ab",
            unsafe=self.draft.unsafe,
        )

    def admit(self, actor: User, asked: Sequence[Change], /) -> None:
        super().admit(actor, asked)
        changes.require_typed(asked)

    def tidy(self, content: ReviewContent) -> ReviewContent:
        content = reliances.without_orphaned_checks(self.content, tidy(content))
        content = carrying.in_step(self.content, content)
        if hides := content.get("hides"):
            ids = {finding["id"] for finding in content.get("findings", [])}
            content = put(content, "hides", {k: v for k, v in hides.items() if k in ids} or None)
        return retiring(self.content, content)

    def retyped(self, content: ReviewContent) -> ReviewContent:
        measured = any(content.get(name) != self.content.get(name) for name in SECTIONS)
        return origins.retyped(self.content, tidy(content)) if measured else content

    def save(
        self, before: ReviewContent, verb: str, detail: str, actor: User | None, now: datetime
    ) -> None:
        review = self.review
        storage.store(review, before, self.content)
        content_changed(review, verb, detail, actor=actor, now=now)
        if self.is_as_settled:
            review.state = Document.State.SETTLED
            review.save(update_fields=["state"])
        if removed := reliances.removed_claims(before, self.content):
            for follow in hooks.CLAIMS_REMOVED:
                follow(review, removed, actor, now)
        checking.queue_if_slow(review, self.draft, actor=actor, now=now)
        # Sweeping the snapshot must not hold the lock.
        transaction.on_commit(lambda: checking.remember(review, self.evidence), robust=True)

    @property
    def is_as_settled(self) -> bool:
        """Whether the content is what was last published."""
        settled_as = self.review.settled_as
        return bool(settled_as) and settled_as == storage.settled_as(self.content)

    def settle(self) -> None:
        self.mark_settled()
        self.review.save(update_fields=["fields", "settled_as", "about"])
        if watch := self.outdated_watch():
            watch.delete()

    def mark_settled(self) -> None:
        """The caller saves."""
        review = self.review
        review.fields.pop("change", None)
        review.settled_as = storage.settled_as(put(self.content, "change", None))
        review.about.pop("was", None)

    def outdated_watch(self) -> Watch | None:
        """What the last watch found holds, unless the live version is of other files or quotes."""
        watch = Watch.objects.filter(review=self.review).select_related("publication").first()
        return (
            watch if watch and _watched(watch.publication) != _watched(self.review.live) else None
        )

    @cached_property
    def public_data(self) -> ReviewRevision:
        data = revision.freeze(self._public_draft, self.rules, self.card, self.quotes)
        return answered.with_earlier_wordings(self, data)

    @cached_property
    def _public_draft(self) -> Draft:
        """The draft, with what is redacted masked in the measurements that the lab worded."""
        if self.draft.lab and any(finding.redacted for finding in self.draft.findings):
            return read(self.quotes.mask.over_measurements(self.content)).draft
        return self.draft

    @cached_property
    def _finished(self) -> Finished:
        return read(self.content)


def _watched(publication: Publication | None) -> list[object]:
    frozen = publication.approval.revision.data if publication and publication.approval else {}
    return [frozen.get(key) for key in ("snapshot", "quotes", "audit")]
