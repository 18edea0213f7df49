"""What was approved is what is published, two people sign it, and every step is logged once."""

import hashlib
from datetime import timedelta
from functools import partial

import pytest
from django.db import IntegrityError, transaction
from django.utils import timezone

from reviews.models import Approval, Event, Listing, Publication, Revision, User
from reviews.publishing.errors import Blocked, Forbidden, Refused
from reviews.publishing.verbs import approval, publication, retraction
from reviews.team.verbs import people
from reviews.tool_reviews.verbs import weights
from scoring.formats.errors import InputError
from scoring.scorecard.rules import InstallFriction, WeightTable
from tests.support.team import CORRECTION, run_jobs, signed_in, step

pytestmark = pytest.mark.database


def reweigh(admin, **default):
    weights.add_weight_set(
        table=WeightTable.model_validate({"default": default}),
        friction=InstallFriction(),
        note="For the test",
        replaces=0,
        actor=admin,
        now=timezone.now(),
    )


def test_the_approval_names_the_hash_of_the_published_bytes(team, client):
    review = team.published()
    signed = review.live.approval
    assert signed.sha256 == hashlib.sha256(signed.revision.text.encode()).hexdigest()
    assert client.get(f"/api/v1/scores/{review.slug}/").json() == signed.revision.data["score"]


def test_approving_from_a_stale_page_approves_nothing(team):
    review = team.draft()
    team.submit(review)
    browser = signed_in(team.approver)
    seen = browser.get(f"/desk/reviews/{review.pk}/publish/").context["sha256"]
    team.edit(review, {"why": "Slipped in afterwards."})
    team.submit(review)
    response = browser.post(f"/desk/documents/{review.pk}/approve/", {"sha256": seen})
    assert response.status_code == 409
    assert not Approval.objects.exists()


def test_submitting_from_a_stale_page_signs_nothing(team):
    review = team.draft()
    seen = team.copy(review).frozen.sha256
    team.edit(review, {"why": "Slipped in afterwards."}, by=team.approver)
    with pytest.raises(Refused, match="has changed"):
        approval.submit(sha256=seen, **step(review, team.editor))


def test_a_change_voids_the_approval_and_a_save_of_the_same_does_not(team):
    review = team.draft()
    sha256 = team.approve(review)
    assert (
        team.edit(review, {"verdict": "real", "summary": "", "category": " "}).review.state
        == "approved"
    )
    assert team.edit(review, {"why": "Another reason."}).review.state == "draft"
    with pytest.raises(Refused):
        publication.publish(sha256=sha256, **step(review, team.editor))


def test_weights_changed_after_approval_do_not_reach_the_publication(team, admin):
    review = team.draft()
    sha256 = team.approve(review)
    reweigh(admin, claim=9)
    publication.publish(sha256=sha256, **step(review, team.editor))
    assert Publication.objects.get().approval.revision.score == 80


def test_nothing_blocked_is_submitted_and_nothing_unapproved_is_published(team):
    review = team.draft(ab=None)
    with pytest.raises(Blocked, match="Record the A/B"):
        team.submit(review)
    team.edit(review, {"usefulness": "Unproven."})
    with pytest.raises(Refused, match="not been approved"):
        publication.publish(sha256=team.submit(review), **step(review, team.approver))


def test_nobody_approves_their_own_submission_whatever_their_role(team, admin):
    review = team.draft()
    sha256 = team.submit(review, by=admin)
    with pytest.raises(Forbidden, match="someone else"):
        approval.approve(sha256=sha256, **step(review, admin))
    with pytest.raises(IntegrityError, match="two_people_sign"):
        Approval.objects.create(
            revision=Revision.objects.get(),
            mode="countersigned",
            submitter=admin,
            approver=admin,
            at=timezone.now(),
        )


def test_an_author_approves_what_an_approver_mended(team):
    review = team.draft()
    team.edit(review, {"why": "Typo mended."}, by=team.approver)
    approval.approve(sha256=team.submit(review, by=team.approver), **step(review, team.editor))
    assert Approval.objects.get().approver == team.editor


def test_two_editors_are_not_enough(team, visitor):
    visitor.role = "editor"
    visitor.save()
    review = team.draft()
    with pytest.raises(Forbidden, match="approver role"):
        approval.approve(sha256=team.submit(review, by=visitor), **step(review, team.editor))


def test_solo_mode_is_an_admins_switch_and_readers_see_it(team, admin, client):
    review = team.draft()
    with pytest.raises(Forbidden):
        publication.publish_alone(**step(review, admin))
    people.set_solo_mode(solo=True, actor=admin, now=timezone.now())
    publication.publish_alone(**step(review, admin))
    assert "alone, with no second approval" in client.get(review.public_url).text
    assert Event.objects.filter(verb="signed without a second person", actor=admin).exists()


def test_a_correction_needs_a_note_and_leaves_the_old_version_readable(team, client):
    review = team.published()
    team.edit(review, {"why": "A better reason."})
    with pytest.raises(Blocked, match="Tell readers what changed"):
        team.submit(review)
    team.edit(review, {"change": CORRECTION})
    team.publish(review)
    live, old = (client.get(f"{review.public_url}{path}").text for path in ("", "v1/"))
    assert "A better reason." in live and CORRECTION["note"] in live
    assert "The count holds." in old and "since been replaced" in old
    assert "change" not in team.copy(review).content


def test_undoing_an_edit_settles_a_published_review_again(team):
    review = team.published()
    assert team.edit(review, {"why": "Oops"}).review.state == "draft"
    assert team.edit(review, {"why": "The count holds."}).review.state == "settled"


def test_a_retraction_leaves_a_notice_and_stops_what_was_scheduled(team, client):
    review = team.published()
    team.edit(review, {"change": CORRECTION})
    later = timezone.now() + timedelta(hours=1)
    publication.publish(sha256=team.approve(review), at=later, **step(review, team.editor))
    retraction.retract(note="We tested the wrong tool.", **step(review, team.approver))
    publication.publish_due(now=later)
    page = client.get(review.public_url).text
    assert "We tested the wrong tool." in page and "B+" not in page
    assert client.get(f"/api/v1/scores/{review.slug}/").status_code == 410
    assert "retracted" in client.get(f"{review.public_url}badge.svg").text
    assert client.get("/api/v1/scores/").json()["results"] == []
    assert "Made-up Tool" not in client.get("/?q=skills").text
    assert team.publish(review).live.number == 3


def test_new_weights_move_nothing_published_and_the_desk_lists_what_would(team, admin, desk):
    moved, unmoved = team.published(), team.published(runs=None, docs=None)
    reweigh(admin, claim=4)
    assert desk.get(f"/api/v1/scores/{moved.slug}/").json()["score"] == 80
    [move] = desk.get("/desk/reweighting/").context["moves"]
    assert (move.review.pk, move.reweighted["score"]) == (moved.pk, 90) != (unmoved.pk, 90)
    team.edit(moved, {"change": {"kind": "reweighting", "note": "Claims count for more."}})
    assert team.publish(moved).live.approval.revision.score == 90


@pytest.mark.parametrize(
    ("model", "change"),
    [
        (Revision, {"text": "{}"}),
        (Approval, {"sha256": "0"}),
        (Publication, {"note": "x"}),
        (Event, {"verb": "x"}),
    ],
)
def test_the_database_refuses_to_change_the_record(team, model, change):
    team.published()
    with pytest.raises(IntegrityError, match="never change"):
        model.objects.update(**change)


@pytest.mark.parametrize(
    "columns",
    [
        {"pending": True, "score": 50},
        {"pending": True, "grade": "D"},
        {"unsafe": True, "score": 45},
    ],
)
def test_the_database_backs_the_locks(team, columns):
    with pytest.raises(IntegrityError, match=r"pending_has_no_score|unsafe_is_capped"):
        Revision.objects.create(document=team.draft(), submitted_at=timezone.now(), **columns)


def test_each_step_is_logged_once_however_often_it_is_repeated(team):
    review = team.draft()
    sha256 = team.copy(review).frozen.sha256
    steps = [
        lambda: approval.comment(section="claims", text="Look.", **step(review, team.approver)),
        lambda: approval.submit(**step(review, team.editor)),
        lambda: approval.send_back(sha256=sha256, note="No.", **step(review, team.approver)),
        lambda: approval.submit(**step(review, team.editor)),
        lambda: approval.approve(sha256=sha256, **step(review, team.approver)),
        lambda: publication.publish(sha256=sha256, **step(review, team.editor)),
        lambda: approval.approve(sha256=sha256, **step(review, team.approver)),
        lambda: retraction.retract(note="Wrong.", **step(review, team.approver)),
    ]
    for take in steps:
        take()
        take()
    assert [(event.actor.role, event.verb) for event in review.events.reverse()] == [
        ("editor", "created"),
        ("approver", "commented"),
        ("editor", "submitted"),
        ("approver", "sent back"),
        ("editor", "submitted"),
        ("approver", "approved"),
        ("editor", "published"),
        ("approver", "retracted"),
    ]


def test_a_step_whose_log_fails_did_not_happen(team, monkeypatch):
    review = team.draft()
    sha256 = team.approve(review)
    monkeypatch.setattr(Event, "save", lambda *args, **kwargs: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        publication.publish(sha256=sha256, **step(review, team.editor))
    assert not Publication.objects.exists() and not Listing.objects.exists()


def test_people_are_deactivated_never_deleted_and_one_admin_stays(team, admin):
    team.draft()
    with pytest.raises(IntegrityError), transaction.atomic():
        team.editor.delete()
    page = f"/admin/reviews/user/{team.editor.pk}"
    boss, theirs = signed_in(admin), signed_in(team.editor)
    assert boss.post(f"{page}/delete/", {"post": "yes"}).status_code == 403
    boss.post(f"{page}/change/", {"name": "The Editor", "role": "editor"})
    assert theirs.get("/desk/").status_code == 302
    assert Event.objects.filter(verb="changed a person", actor=admin).exists()
    page = boss.post(f"/admin/reviews/user/{admin.pk}/change/", {"name": "A"}, follow=True)
    assert "at least one active admin" in page.text


def test_a_scheduled_review_goes_live_at_its_time_once_unless_it_is_edited(team):
    kept, edited = team.draft(), team.draft()
    later = timezone.now() + timedelta(hours=1)
    for review in (kept, edited):
        publication.publish(sha256=team.approve(review), at=later, **step(review, team.editor))
    team.edit(edited, {"why": "Second thoughts."})
    publication.publish_due(now=later - timedelta(seconds=1))
    assert not Publication.objects.exists()
    publication.publish_due(now=later)
    publication.publish_due(now=later)
    assert Publication.objects.get().document_id == kept.pk
    with pytest.raises(InputError, match="has passed"):
        publication.publish(
            sha256="", at=timezone.now() - timedelta(1), **step(edited, team.editor)
        )


@pytest.mark.parametrize("configured", [True, False])
def test_the_other_side_is_mailed_when_there_is_a_server(team, settings, mailoutbox, configured):
    settings.SENDS_MAIL = configured
    review = team.draft(title="Two\nlines")
    approval.send_back(sha256=team.submit(review), note="Rerun it.", **step(review, team.approver))
    run_jobs()
    assert [(mail.to, mail.subject) for mail in mailoutbox] == configured * [
        (["approver@example.org"], "[Rocky] The Editor submitted “Two lines”"),
        (["editor@example.org"], "[Rocky] The Approver sent back “Two lines”"),
    ]


def test_the_approver_previews_the_revision_even_if_the_weights_have_moved(team, admin, desk):
    review = team.draft()
    team.submit(review)
    reweigh(admin, reliability=9)
    for page in ("preview", "publish"):
        assert 'aria-label="B+ 80/100"' in desk.get(f"/desk/reviews/{review.pk}/{page}/").text


def test_renaming_a_signer_changes_no_receipt(team, client):
    url = f"{team.published().public_url}receipt.json"
    before = client.get(url).text
    User.objects.update(name="Renamed")
    assert client.get(url).text == before


def test_a_second_and_different_note_is_refused_and_not_dropped(team, admin):
    draft, live = team.draft(), team.published()
    sha256 = team.submit(draft)
    for verb, document in [
        (partial(approval.send_back, sha256=sha256), draft),
        (retraction.retract, live),
    ]:
        verb(note="One reason.", **step(document, team.approver))
        with pytest.raises(Refused):
            verb(note="Another.", **step(document, admin))
