"""What mypy is told of the JSON is what the validators take."""

import pytest

from reviews.audits.content import AuditContent, Judgement
from reviews.tool_reviews import content
from reviews.tool_reviews.content import records
from reviews.tool_reviews.content.draft import Draft
from reviews.tool_reviews.content.quotes.published import PublishedFinding, PublishedFindings
from reviews.tool_reviews.content.revision import FrozenReview
from scoring.scorecard import results


@pytest.mark.parametrize(
    ("typed", "validator"),
    [
        (content.ReviewContent, Draft),
        (content.ReviewRevision, FrozenReview),
        (content.ClaimData, records.DraftClaim),
        (content.FindingData, records.DraftFinding),
        (content.AttachmentData, records.Attachment),
        (content.PinData, records.Pin),
        (content.CheckData, results.ClaimCheck),
        (content.RunData, results.Run),
        (content.PublishedFindingData, PublishedFinding),
        (content.PublishedFindingsData, PublishedFindings),
        (AuditContent, Judgement),
    ],
)
def test_the_keys_agree(typed, validator):
    assert set(typed.__annotations__) == set(validator.model_fields)
