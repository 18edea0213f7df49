from tests.support.team import signed_in
from tests.support.text import words


def test_a_review_is_shown_in_words_and_cannot_be_changed(team, admin):
    review, client = team.published(), signed_in(admin)
    url = f"/admin/reviews/review/{review.pk}/change/"
    shown = words(client.get(url))
    assert all(text in shown for text in ("Overall REAL", "Ships 817 skills", "First published"))
    assert client.post(url, {"title": "Other"}).status_code == 403
