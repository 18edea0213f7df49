"""What mypy is told of the JSON is what the validators take."""

import pytest

from reviews.tool_reviews import content
from reviews.tool_reviews.content import records
from reviews.tool_reviews.content.draft import Draft
from reviews.tool_reviews.content.quotes.published import PublishedFindings
from reviews.tool_reviews.content.revision import FrozenReview


@pytest.mark.parametrize(
    ("typed", "validator"),
    [
        (content.ReviewContent, Draft),
        (content.ReviewRevision, FrozenReview),
        (content.PinData, records.Pin),
        (content.PublishedFindingsData, PublishedFindings),
    ],
)
def test_the_keys_agree(typed, validator):
    assert set(typed.__annotations__) == set(validator.model_fields)
