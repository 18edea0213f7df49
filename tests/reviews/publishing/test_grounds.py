"""Words stay with what they were about: claims, checks, answers, calls and schedules."""

from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from reviews.models import Answer
from reviews.publishing.content import grounds
from reviews.publishing.errors import Blocked, Refused
from reviews.publishing.verbs import publication, retraction
from reviews.tool_reviews.content import receipt
from reviews.tool_reviews.verbs import replies
from scoring.formats import jsontext
from tests.support import roundups
from tests.support.roundups import PICK, UNSAFE, correct
from tests.support.subject import FILES, QUOTED, SECRET, finding, on
from tests.support.team import CORRECTION, send, step, with_token
from tests.support.text import words

AVOID = {"review": "b", "kind": "avoid", "label": "A spy", "why": "It sells your code."}
ROUNDUP, ROUNDUP_JSON = "/roundups/which-packer/", "/api/v1/roundups/which-packer/"


def blocked(copy):
    return [notice.field for notice in copy.frozen.blockers]


def answered(team, review, about="claim", key="c1"):
    link = replies.make_link(sent_to="The Maker", **on(review, team.editor))
    Client().post(link, {"about": about, "key": key, "by": "The Maker", "text": "That is so."})
    asked = on(review, team.editor) | {"answer_id": Answer.objects.last().pk}
    return lambda: replies.include(status="upheld", reply="Thank you.", **asked)


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("xyz")), min_size=1))
def test_words_are_doubted_exactly_when_their_ground_is_not_the_one_they_were_written_for(edits):
    record, before, written_for = {}, [], None
    for said, ground in edits:
        after = [grounds.Reliance("f", frozenset(said), ground, "{then} {now}")]
        if not before or before[0].words != after[0].words:
            written_for = ground
        record, before = grounds.recorded_after(record, before, after), after
        assert any(grounds.doubts(record, after)) == (ground != written_for)


def test_a_reworded_claim_blocks_until_its_check_is_made_again_or_vouched_for(team):
    review, api = team.published(slug="a"), with_token(team.editor)
    assert (
        blocked(team.edit(review, {"claims.c1.text": "ships 817  *skills*.", "change": CORRECTION}))
        == []
    )
    team.edit(review, {"claims.c1.text": "Ships 817 skills, all tested"})
    [doubt] = send(api, "GET", "drafts/a/").json()["blockers"]
    assert "checked as “Ships 817 skills”, and now says “Ships 817 skills, all" in doubt["message"]

    asked = {"path": doubt["field"], "fingerprint": doubt["fingerprint"]}
    team.edit(review, {"claims.c1.text": "Ships 9,000 skills"})
    assert send(api, "POST", "drafts/a/still-holds/", asked).status_code == 409
    team.edit(review, {"claims.c1.text": "Ships 817 skills, all tested"})
    for _ in range(2):
        assert send(api, "POST", "drafts/a/still-holds/", asked).json()["blockers"] == []
    assert review.events.filter(verb="confirmed that it still holds").count() == 1

    assert blocked(team.edit(review, {"claims.c1.text": "Ships 9,000 skills"})) == ["checks.c1"]
    assert blocked(team.edit(review, {"checks.c1": [{"outcome": "miss"}]})) == []


def test_a_removed_claim_takes_its_checks(team):
    assert team.edit(team.draft(), {"claims.c1": None}).draft.claim_checks == ()


def test_a_claim_is_not_left_above_a_quote_that_now_says_otherwise(subject):
    subject.edit({key: value for key, value in QUOTED.items() if key != "findings"})
    subject.retest({"README.md": FILES["README.md"].replace("817", "3")})
    subject.edit({"claims.c1.quote": None})
    copy = subject.edit({"claims.c1.quote": "It ships 3 ready-made skills."})
    assert blocked(copy) == ["claims.c1.text"]
    assert blocked(subject.edit({"claims.c1.text": "Ships 3 skills"})) == ["checks.c1"]


def test_typing_or_mending_a_quote_raises_no_doubt(subject):
    subject.edit({"claims.c1.path": "README.md"})
    for typed in ("It shp", "It ships 8", "It ships 817 ready-made skills."):
        copy = subject.edit({"claims.c1.quote": typed})
    assert blocked(copy) == []


@pytest.mark.parametrize("own", [None, "Skills that need no network"])
def test_what_was_copied_from_the_tool_follows_it_and_an_editors_words_stay(subject, own):
    if own:
        subject.edit({"description": own})
    manifest = FILES["pyproject.toml"].replace("Skills for", "Cloud skills for")
    subject.retest({"pyproject.toml": manifest.replace("MIT", "BUSL-1.1")})
    copy = subject.copy
    assert (copy.draft.description, copy.draft.licence) == (
        own or "Cloud skills for agents",
        "BUSL-1.1",
    )
    assert any(notice.field == "description" for notice in copy.warnings) == bool(own)


@pytest.mark.parametrize("change", [{"claims.c1.text": "Ships no skills"}, {"claims.c1": None}])
def test_an_answer_says_what_it_answered_until_those_words_are_withheld(team, client, change):
    review = team.published(slug="a")
    answered(team, review)()
    correct(team, review, {})
    assert "as it was worded then" not in client.get("/reviews/a/").text

    correct(team, review, change)
    assert "as it was worded then: “Ships 817 skills”" in words(client.get("/reviews/a/"))
    issued = jsontext.loads(client.get("/reviews/a/receipt.json").text)
    assert not receipt.verify(issued, name="receipt").differences

    retraction.withhold(versions=[1, 2], reason="Unfair.", **step(review, team.approver))
    assert "which is no longer shown" in words(client.get("/reviews/a/"))
    urls = ("/reviews/a/", "/reviews/a/receipt.json", "/api/v1/reviews/a/")
    assert not any("Ships 817 skills" in client.get(url).text for url in urls)


def test_an_answer_to_a_draft_carries_the_words_that_its_maker_read(team, client):
    review = team.draft(slug="a", findings=[finding("f1", "x = 1", title="It loses data")])
    team.submit(review)
    include = answered(team, review, "finding", "f1")
    team.edit(review, {"findings.f1.title": "It may lose a line"})
    include()
    team.publish(review)
    assert "finding as it was worded then: “It loses data”" in words(client.get("/reviews/a/"))


def test_blockers_name_a_row_by_its_words(team):
    review = team.published(
        v2={"safe": {"verdict": "yes", "why": f"But for {SECRET}."}}, safety={"findings": []}
    )
    [row] = answered(team, review)().content["replies"]
    token = finding("f1", f'token = "{SECRET}"', redacted=True)
    copy = team.edit(review, {"findings": [token], f"replies.{row['id']}.reply": SECRET})
    named = [
        notice.message.partition(" repeats")[0]
        for notice in copy.blockers
        if "repeats" in notice.message
    ]
    assert named == ["Safe › why", "Maker’s answer “That is so.”"]
    assert row["id"] not in review.events.first().detail


@pytest.fixture
def two(team):
    return team.published(slug="a", title="Alder"), team.published(
        slug="b", title="Birch", **UNSAFE
    )


def retract(team, review):
    retraction.retract(note="Wrong tool.", **step(review, team.approver))


@pytest.mark.parametrize("which", [0, 1], ids=["a pick", "one to avoid"])
def test_a_schedule_is_called_off_with_its_call_and_does_not_fire_later(team, two, desk, which):
    roundup, later = roundups.draft(team, calls=[PICK, AVOID]), timezone.now() + timedelta(days=1)
    publication.publish(sha256=team.approve(roundup), at=later, **step(roundup, team.editor))
    retract(team, two[which])
    assert "Which packer?" in desk.get("/desk/?queue=sent-back").text
    said = words(desk.get(roundup.get_absolute_url()))
    assert "Sent back by Rocky: It will not be published on schedule." in said
    assert "its review was retracted" in said

    correct(team, two[which], {})
    publication.publish_due(now=later)
    assert Client().get(ROUNDUP).status_code == 404
    with pytest.raises(Blocked, match="published again as version 3"):
        team.publish(roundup)
    assert team.vouch(roundup) == [["calls.a-1"], ["calls.b-1"]][which]
    assert team.publish(roundup).is_live


def test_an_approval_does_not_outlive_a_retraction_of_its_pick(team, two):
    roundup = roundups.draft(team)
    sha256 = team.approve(roundup)
    retract(team, two[0])
    correct(team, two[0], {})
    with pytest.raises(Refused, match="can no longer be a pick"):
        publication.publish(sha256=sha256, **step(roundup, team.editor))


@pytest.mark.parametrize("fate", ["retracted", "retracted and back", "found safe"])
def test_advice_to_avoid_is_withdrawn_everywhere_and_the_feed_says_so(team, two, client, fate):
    team.publish(roundups.draft(team, calls=[PICK, AVOID]))
    assert (
        AVOID["why"] in client.get(ROUNDUP).text and "withdrawn" not in client.get("/feed.xml").text
    )
    if fate != "found safe":
        retract(team, two[1])
    if fate != "retracted":
        correct(team, two[1], {"v2": None, "safety": None} if fate == "found safe" else {})

    card = (
        client.get(ROUNDUP).text.partition('class="calls"')[2].split("<li")[2].partition("</li>")[0]
    )
    assert "no longer" in card and "/100" not in card
    for shown in (
        client.get(ROUNDUP).text,
        client.get(f"{ROUNDUP}v1/").text,
        client.get("/api/v1/roundups/").text,
    ):
        assert AVOID["why"] not in shown and AVOID["label"] not in shown and "Avoid" not in shown
    assert ROUNDUP not in client.get("/?q=sells").text
    in_the_table = [each["slug"] for each in client.get(ROUNDUP_JSON).json()["table"]["reviews"]]
    assert in_the_table == (["a", "b"] if fate == "found safe" else ["a"])
    feed = client.get("/feed.xml").text
    assert feed.count("Call withdrawn: Round-up: Which packer?") == 1
    assert "Our advice to avoid Birch is withdrawn" in feed
    assert feed.index("Call withdrawn") < feed.index("<title>Round-up: Which packer?")


def test_a_calls_card_gives_the_grade_that_stands_and_a_new_grade_needs_a_look(team, two, client):
    roundup = team.publish(roundups.draft(team))
    correct(team, two[0], {"why": "A typo is mended."})
    assert blocked(roundups.edit(team, roundup, {"change": CORRECTION})) == []
    correct(team, two[0], {"checks.c1": [{"outcome": "miss"}]})
    assert "It now has D 47/100" in words(client.get(ROUNDUP))
    with pytest.raises(Blocked, match=r"said “REAL, B\+”. It now says “REAL, D”"):
        team.publish(roundup)
    assert blocked(roundups.edit(team, roundup, {"calls.a-1.why": "It is the least bad."})) == []


def test_one_tool_cannot_be_both_a_pick_and_one_to_avoid(team, two):
    with pytest.raises(Blocked, match="Alder is both a pick and one to avoid"):
        team.publish(roundups.draft(team, calls=[PICK, AVOID | {"review": "a"}]))
