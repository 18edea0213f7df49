"""Carrying what an audit observed into a review, one confirmed measurement at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import F, Q

from reviews.audits.engine.offers import offer_measurements
from reviews.audits.engine.outcome import Outcome
from reviews.audits.verbs.starting import pin_of
from reviews.models import Audit, Review, Role, User
from reviews.publishing.content.outline import Change
from reviews.publishing.errors import Refused
from reviews.publishing.verbs.common import require
from reviews.tool_reviews.content import ReviewContent, paths
from reviews.tool_reviews.verbs import editing, storage


@dataclass(frozen=True)
class Offer:
    """`observed` is what the audit saw, and `change` is the edit that would record it."""

    key: str
    observed: Any
    change: Change

    @property
    def taken(self) -> bool:
        return bool(self.change.was == self.change.value)


def audit_of(review_id: int, content: ReviewContent) -> Audit | None:
    """The last audit to run on the review's commit, or else one that was started on it."""
    if not (pin := pin_of(content)):
        return None
    matches = Q(subject_id=review_id, ref=pin)
    if re.fullmatch(r"[0-9a-f]{7,64}", pin):
        matches |= Q(commit__startswith=pin)
    audits = Audit.objects.filter(matches, private=False).select_related("run")
    return audits.order_by(F("run_id").desc(nulls_last=True), "-pk").first()


def offers(audit: Audit, content: ReviewContent) -> Iterator[Offer]:
    """Each keeps what the editor recorded beside it, except the runs, which are one series."""
    if not audit.run:
        return
    seen = offer_measurements(Outcome.model_validate(audit.run.outcome))
    origin = {"commit": audit.run.commit}

    def offer(key: str, observed: Any, path: str, value: Any) -> Offer:
        return Offer(key, observed, Change(path, paths.get(content, path), value))

    if install := seen.get("install"):
        kept = {key: value for key, value in content.get("install", {}).items() if key != "source"}
        yield offer("install", install, "install", kept | install | origin)
    if docs := seen.get("docs"):
        listed = paths.get(content, "docs.wrong_instructions") or []
        wrong = list(dict.fromkeys([*listed, *docs["wrong_instructions"]]))
        yield offer("docs", docs, "docs", {"wrong_instructions": wrong} | origin)
    if runs := seen.get("runs"):
        yield offer("runs", runs, "runs", [run | origin for run in runs])
    recorded = paths.get(content, "safety.findings") or []
    for finding in seen.get("safety", {}).get("findings", []):
        known = any(other.get("note") == finding["note"] for other in recorded)
        findings = recorded if known else [*recorded, finding | origin]
        yield offer(finding["note"], finding, "safety.findings", findings)


def confirm_offer(
    *, review_id: int, run_id: int, key: str, was: Any, actor: User, now: datetime
) -> None:
    """Record one offer of the run that the editor saw, in place of the value that they saw."""
    require(actor, Role.EDITOR)
    content = storage.load(Review.objects.get(pk=review_id))
    audit = audit_of(review_id, content)
    standing = offers(audit, content) if audit and audit.run_id == run_id else ()
    if not (offer := next((offer for offer in standing if offer.key == key), None)):
        raise Refused("The audit or the review’s commit has changed. Load the page again.")
    change = Change(offer.change.path, was, offer.change.value)
    editing.edit_review(review_id=review_id, changes=[change], actor=actor, now=now)
