"""The maker's right of reply."""

from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from reviews.models import Answer, ReplyLink
from reviews.publishing.errors import Refused
from reviews.publishing.verbs import retraction
from reviews.tool_reviews.content import receipt
from reviews.tool_reviews.verbs import replies
from scoring.formats import InputError, jsontext
from tests.support import roundups
from tests.support.subject import SECRET, finding
from tests.support.team import CORRECTION, send, step, with_token

pytestmark = pytest.mark.database

SAID = {"about": "claim", "key": "c1", "by": "The Maker", "text": "<b>Zanzibar</b> has 818."}


@pytest.fixture
def maker():
    return Client(enforce_csrf_checks=True)


def by(team, review):
    return {"review_id": review.pk, "actor": team.editor, "now": timezone.now()}


def link_to(team, review, sent_to="The Maker"):
    return replies.make_link(sent_to=sent_to, **by(team, review))


def test_an_answer_is_private_until_it_is_included_and_approved(team, client, maker, desk):
    review, _ = (team.published(slug=slug, category="packers") for slug in "ab")
    team.publish(roundups.draft(team))
    url = link_to(team, review)
    assert [maker.post(url, SAID).status_code for _ in range(2)] == [302, 302]
    assert "&lt;b&gt;Zanzibar" in maker.get(url).text
    assert "Zanzibar" not in maker.get(link_to(team, review, "Another")).text
    assert "Made-up Tool" in desk.get("/desk/?queue=answered").text

    def showing():
        urls = ["/reviews/a/", "/reviews/a/receipt.json", "/api/v1/reviews/a/", "/feed.xml"]
        urls += ["/roundups/which-packer/", "/compare/?r=a&r=b", "/categories/packers/"]
        found = bool(client.get("/api/v1/scores/?q=zanzibar").json()["results"])
        return [found, *("Zanzibar" in client.get(url).text for url in urls)]

    api = with_token(team.editor)
    [answer] = send(api, "GET", "drafts/a/answers/").json()["results"]
    for _ in range(2):
        reply = {"status": "Upheld", "reply": "We counted again."}
        included = send(api, "POST", f"drafts/a/answers/{answer['id']}/include/", reply)
    [row] = included.json()["content"]["replies"]
    with pytest.raises(InputError, match="cannot be typed"):
        team.edit(review, {f"replies.{row['id']}.answer": "We agree."})
    team.edit(review, {"change": CORRECTION})
    team.approve(review)
    assert not any(showing()) and "Made-up Tool" not in desk.get("/desk/?queue=answered").text

    team.publish(review)
    assert showing()[:4] == [True] * 4
    claim = client.get("/reviews/a/").text.partition('class="ledger"')[2].partition("</li>")[0]
    assert all(text in claim for text in ("&lt;b&gt;Zanzibar", "Upheld", "We counted again."))
    issued = jsontext.loads(client.get("/reviews/a/receipt.json").text)
    assert not receipt.verify(issued, name="receipt").differences

    roundups.correct(team, review, {"claims.c1": None, "checks.c1": None})
    assert "Answers to what we have since taken out" in client.get("/reviews/a/").text


def test_a_link_shows_one_frozen_revision_and_no_one_else_learns_of_it(team, maker):
    review = team.draft(
        claims=[
            {
                "id": "c1",
                "text": "Fast",
                "url": "https://example.org",
                "seen": "2026-01-01",
                "pasted": "Zanzibar",
            }
        ]
    )
    with pytest.raises(Refused, match="Submit the review first"):
        link_to(team, review)
    team.submit(review)
    url = link_to(team, review)
    team.edit(review, {"why": "Zanzibar"})
    page = maker.get(url)
    assert "The count holds." in page.text and "Zanzibar" not in page.text
    headers = [page[name] for name in ("Referrer-Policy", "X-Robots-Tag", "Cache-Control")]
    assert headers == ["no-referrer", "noindex, nofollow", "no-store"] and not page.cookies
    assert url.split("/")[-2] not in str(list(ReplyLink.objects.values()))


@pytest.mark.parametrize("end", ["expired", "revoked", "replaced", "withheld"])
def test_a_link_ends(team, maker, end):
    review = team.published(slug="a")
    api = with_token(team.editor)
    link = send(api, "POST", "drafts/a/reply-links/", {"sent_to": "The Maker"}).json()
    row, copy = ReplyLink.objects.get(), team.copy(review)
    assert not replies.why_closed(row, copy, timezone.now() + timedelta(days=13.9))
    if end == "expired":
        assert "expired" in replies.why_closed(row, copy, timezone.now() + timedelta(days=14))
        return
    if end == "revoked":
        send(api, "DELETE", f"drafts/a/reply-links/{link['id']}/")
    elif end == "replaced":
        link_to(team, review)
    else:
        retraction.withhold(versions=[1], reason="A secret.", **step(review, team.approver))
    assert [maker.get(link["url"]).status_code, maker.post(link["url"], SAID).status_code] == [
        404
    ] * 2


def test_a_link_ends_when_what_it_shows_is_redacted(subject, team, maker):
    team.edit(review := subject.review, {"findings.f1": finding("f1", f'token = "{SECRET}"')})
    team.submit(review)
    url = link_to(team, review)
    assert maker.post(url, SAID | {"about": "finding", "key": "f1"}).status_code == 302
    team.edit(review, {"findings.f1.redacted": True})
    assert maker.get(url).status_code == 404


def test_a_refused_answer_keeps_what_was_typed(team, maker):
    url = link_to(team, team.published())
    for wrong, why in [
        ({"text": "Zanzibar" * 626}, "at most 5,000 characters"),
        ({"by": " "}, "Give your name"),
        ({"key": "c9"}, "no such claim"),
        ({"text": "Zanzibar\0"}, "was not sent"),
    ]:
        page = maker.post(url, SAID | wrong)
        assert page.status_code == 400 and why in page.text and "Zanzibar" in page.text
    link = ReplyLink.objects.get()
    for number in range(replies.MAX_AN_HOUR):
        replies.answer(link=link, now=timezone.now(), **SAID | {"text": str(number)})
    assert (maker.post(url, SAID).status_code, Answer.objects.count()) == (429, 30)


def test_a_button_sends_the_box_that_was_typed_in(team, maker):
    url = link_to(team, team.published())
    boxes = {name: [value, value] for name, value in SAID.items()} | {"send": "claim.c1"}
    assert "Write your answer first" in maker.post(url, boxes | {"text": ["", ""]}).text
    assert maker.post(url, boxes | {"text": ["It has 818.", ""]}).status_code == 302
    assert Answer.objects.get().text == "It has 818."
