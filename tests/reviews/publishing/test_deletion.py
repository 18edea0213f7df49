import pytest
from django.core.files.base import ContentFile

from reviews.models import Document, Event, Review
from reviews.publishing import blobs
from reviews.publishing.errors import Refused
from reviews.publishing.verbs import approval, deletion
from reviews.tool_reviews.verbs import uploads
from tests.support.subject import on
from tests.support.team import step, with_token

pytestmark = pytest.mark.database


def attached(team, review, data):
    file = ContentFile(data, name="log.txt")
    return uploads.attach(file=file, **on(review, team.editor)).draft.attachments[-1].sha256


def test_a_draft_goes_with_the_files_that_nothing_else_names(subject, team):
    review, other = subject.review, team.draft()
    own, shared = (attached(team, review, data) for data in (b"its own log", b"a shared log"))
    attached(team, other, b"a shared log")
    pin = subject.copy.draft.snapshot
    assert blobs.exists(pin.history)
    for _ in range(2):
        deletion.delete(**step(review, team.editor))
    assert list(Review.objects.all()) == [other]
    assert [blobs.exists(each) for each in (own, pin.archive, pin.history)] == [False] * 3
    assert blobs.exists(shared)
    assert Event.objects.filter(verb="deleted a draft review", actor=team.editor).count() == 1


def test_a_draft_that_was_ever_submitted_stays(team, desk):
    review = team.draft()
    assert "Delete this draft" in desk.get(f"/desk/reviews/{review.pk}/publish/").text
    team.submit(review)
    approval.withdraw(**step(review, team.editor))
    assert "Delete this draft" not in desk.get(f"/desk/reviews/{review.pk}/publish/").text
    with pytest.raises(Refused, match="Shelve it instead"):
        deletion.delete(**step(review, team.editor))


def test_the_api_deletes_a_draft(team):
    assert with_token(team.editor).delete(f"/api/v1/drafts/{team.draft().slug}/").status_code == 204
    assert not Document.objects.exists()
