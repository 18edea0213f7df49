"""Saying what a maker answered, once the claim or the finding is reworded or gone."""

from typing import TYPE_CHECKING

from reviews.publishing.content.grounds import is_same
from reviews.publishing.content.outline import join
from reviews.tool_reviews.content import ReviewRevision
from reviews.tool_reviews.content.quotes.masking import WITHHELD
from reviews.tool_reviews.content.quotes.places import hint_in
from reviews.tool_reviews.content.revision import answerable

if TYPE_CHECKING:
    from reviews.tool_reviews.verbs.working_copy import WorkingReview


def with_earlier_wordings(copy: "WorkingReview", frozen: ReviewRevision) -> ReviewRevision:
    if "replies" not in frozen:
        return frozen
    grounds = {each.field: each.ground for each in copy.reliances} | copy.review.rests_on
    wordings = answerable(frozen)
    replies = []
    for reply in frozen["replies"]:
        then = grounds.get(join("replies", reply["id"]), "")
        now = wordings.get((reply["about"], reply["key"]), "")
        # An answer that came in an import may say already what it answered.
        is_explained = "wording" in reply or "answered_in" in reply
        if then and not (is_explained or is_same(then, now)):
            reply = reply | _pointer(copy, reply, then)
        replies.append(reply)
    return frozen | {"replies": replies}


def _pointer(copy: "WorkingReview", reply: dict[str, str], wording: str) -> dict[str, str]:
    """Refer to published words by their revision, so that withholding it hides them too."""
    for version in copy.review.publications.signed():
        published = answerable(version.approval.revision.data) if version.approval else {}
        if version.approval and published.get((reply["about"], reply["key"])) == wording:
            return {"answered_in": version.approval.sha256}
    quotes = copy.quotes
    gives_away = quotes.redaction.inputs and hint_in(wording, quotes.hidden_places)
    return {"wording": WITHHELD if gives_away or quotes.redaction.repeated_in(wording) else wording}
