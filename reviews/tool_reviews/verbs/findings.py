"""An editor's decisions on findings. Mending one is an ordinary edit."""

from datetime import datetime
from typing import Any

from django.db import transaction

from reviews.models import Role, User
from reviews.publishing.content.outline import Change
from reviews.publishing.errors import Refused
from reviews.publishing.verbs.common import require
from reviews.tool_reviews.content import paths
from reviews.tool_reviews.content.types import (
    FindingData,
    ReviewContent,
)
from reviews.tool_reviews.verbs import checking, editing
from reviews.tool_reviews.verbs.working_copy import WorkingReview
from scoring.findings.locators import parse_locator
from scoring.findings.report import Report
from scoring.findings.score import score_findings


@transaction.atomic
def add_finding(
    *, review_id: int, finding: FindingData, was_read: bool = False, actor: User, now: datetime
) -> WorkingReview:
    """`was_read` says that the editor had the quoted file open, and lists it as read."""
    copy = editing.add_row(review_id, "findings", finding, actor, now)
    place, read = parse_locator(finding["path"]), paths.get(copy.content, "audit.files_read")
    if not was_read or place.is_source or place.name in (read or []):
        return copy
    change = Change("audit.files_read", read, [*(read or []), place.name])
    return editing.edit_review(review_id=review_id, changes=[change], actor=actor, now=now)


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

    return editing.rewrite(review_id, append, "carried a finding over", title, actor, now)


def score_against(*, review_id: int, payload: Any, actor: User) -> Report:
    """Score a findings file against a review's snapshot and sources, and keep nothing."""
    require(actor, Role.EDITOR)
    files = checking.StoredFiles(WorkingReview.get(review_id).draft)
    if not (files.pin or files.source_files):
        raise Refused("This review has no snapshot to check quotes against.")
    return score_findings(payload, files.tree, files.sources, name="request body")
