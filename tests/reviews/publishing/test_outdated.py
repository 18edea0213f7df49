"""A step from a page that no longer shows how things stand does nothing, and says why."""

import re
from datetime import timedelta

import pytest
from django.utils import timezone

from reviews.models import Event
from reviews.publishing.verbs import publication
from tests.support.team import CORRECTION, signed_in, step


def seen_on(client, review):
    page = client.get(f"/desk/reviews/{review.pk}/publish/").text
    return {"seen": re.search(r'id="seen" value="(.*?)"', page)[1]}


@pytest.mark.parametrize(
    ("route", "asked"),
    [
        ("documents/{}/shelve/", {}),
        ("documents/{}/withdraw/", {}),
        ("documents/{}/unschedule/", {}),
        ("documents/{}/retract/", {"note": "Wrong."}),
        ("documents/{}/withhold/", {"versions": 1, "reason": "Wrong."}),
        ("reviews/{}/claims/add/", {"text": "Another"}),
        ("reviews/{}/clear/", {"path": "claims.c1.text", "was": '"Ships 817 skills"'}),
    ],
)
def test_an_old_page_cannot_drop_an_approval_and_its_schedule(team, route, asked):
    review, desk = team.published(), signed_in(team.approver)
    team.edit(review, {"change": CORRECTION})
    old, url = seen_on(desk, review), "/desk/" + route.format(review.pk)
    later = timezone.now() + timedelta(days=1)
    publication.publish(sha256=team.approve(review), at=later, **step(review, team.editor))
    logged = Event.objects.count()

    refusal = desk.post(url, asked | old)
    assert (refusal.status_code, Event.objects.count()) == (409, logged)
    assert "since you opened this page, it was approved and scheduled" in refusal.text
    assert desk.post(url, asked | seen_on(desk, review)).status_code == 302
    review.refresh_from_db()
    assert review.publish_at is None


def test_an_old_page_cannot_retract_a_version_that_it_did_not_show(team):
    review, desk = team.published(), signed_in(team.approver)
    old = seen_on(desk, review)
    team.edit(review, {"change": CORRECTION})
    team.publish(review)
    refusal = desk.post(f"/desk/documents/{review.pk}/retract/", old | {"note": "Wrong."})
    assert "version 2 was published" in refusal.text


def test_a_save_that_voids_an_approval_says_so(team, desk):
    team.approve(review := team.draft())
    typed = {"path": "summary", "was": "null", "value": "New"}
    answer = desk.post(f"/desk/reviews/{review.pk}/writeup/save/", typed)
    assert "It was approved. This change took it back to draft." in answer.text
