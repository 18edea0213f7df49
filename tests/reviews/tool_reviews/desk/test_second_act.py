"""The desk in a browser, used in a hurry, from old pages, and by two people at once."""

import os
import re
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import needs
from tests.support.browser import (
    api,
    expected_errors,
    open_draft,
    open_tab,
    press,
    serious_violations,
    sign_in,
)
from tests.support.notes import clear_the_note
from tests.support.site import wait_for
from tests.support.subject import FILES, SECRET, finding
from tests.support.team import READY

pytestmark = pytest.mark.slow


def create(site, title, **content):
    return api(site, "POST", "", content=READY | {"title": title} | content)["slug"]


def change(site, slug, path, value, was=None):
    changes = [{"path": path, "was": was, "value": value}]
    api(site, "PATCH", f"{slug}/", "approver", changes=changes)


def publish(site, slug, **when):
    sha256 = api(site, "POST", f"{slug}/submit/")["sha256"]
    api(site, "POST", f"{slug}/approve/", "approver", sha256=sha256)
    api(site, "POST", f"{slug}/publish/", sha256=sha256, **when)


def pin(site, forge, slug):
    forge.create(f"acme/{slug}").commit(FILES)
    api(site, "POST", f"{slug}/snapshot/", url=forge.url(f"acme/{slug}"))
    wait_for(lambda: "snapshot" in api(site, "GET", f"{slug}/")["content"], "the pin")


def opened(window, title, tab, role="editor"):
    open_draft(page := window(role), title, tab)
    return page


def test_an_old_page_cannot_shelve_what_is_scheduled(window, site):
    slug = create(site, "Scheduled Meanwhile")
    page = opened(window, "Scheduled Meanwhile", "Publish")
    publish(site, slug, at=(datetime.now(UTC) + timedelta(days=1)).isoformat())
    page.get_by_role("button", name="Shelve this draft").click()
    expect(page.locator("#signing")).to_contain_text("it was approved and scheduled")
    assert api(site, "GET", f"{slug}/")["state"] == "approved"


def test_a_double_click_starts_one_review_and_a_second_is_warned_of(window, site, forge):
    forge.create("acme/twice").commit(FILES)
    page = window("editor")
    page.goto("/desk/reviews/new/")
    page.get_by_label("Repository or package").fill(forge.url("acme/twice"))
    with page.expect_navigation():
        page.get_by_role("button", name="Start the review").dblclick()
    expect(page.locator("#f-snapshot")).to_contain_text("Pinned to")
    assert [d["slug"] for d in api(site, "GET", "")["results"] if "twice" in d["slug"]] == ["twice"]

    page.goto("/desk/reviews/new/")
    page.get_by_label("Repository or package").fill(forge.url("acme/twice") + ".git")
    page.locator(".notice", has_text="already has a review").get_by_role("link").click()
    open_tab(page, "Publish")
    press(page, "Delete this draft")
    expect(page.locator("main")).to_contain_text("is deleted, with its files")


@pytest.mark.parametrize("held", [0, 700])
def test_submit_straight_after_typing_submits_what_was_typed(window, site, held):
    publish(site, slug := create(site, f"Hurried {held}"))
    change(site, slug, "change.kind", "update")
    page = opened(window, f"Hurried {held}", "Publish")
    page.get_by_label("Note for readers").press_sequentially("A new figure.")
    with page.expect_navigation():
        page.get_by_role("button", name="Submit for approval").click(force=True, delay=held)
    draft = api(site, "GET", f"{slug}/")
    assert (draft["state"], draft["revision"]["change"]["note"]) == ("in_review", "A new figure.")


def test_nothing_is_submitted_while_a_field_is_refused(window, site):
    publish(site, slug := create(site, "Refused Note"))
    change(site, slug, "change", {"kind": "update", "note": "First."})
    page = opened(window, "Refused Note", "Publish")
    change(site, slug, "change.note", "Theirs.", was="First.")
    page.get_by_label("Note for readers").fill("Mine.")
    page.get_by_role("button", name="Submit for approval").click()
    expect(page.locator("#signing")).to_contain_text("is not saved")
    assert api(site, "GET", f"{slug}/")["state"] == "draft"


def test_a_half_typed_send_back_note_outlasts_a_save(window, site):
    publish(site, slug := create(site, "Half Typed"))
    change(site, slug, "change", {"kind": "update", "note": "Note."})
    api(site, "POST", f"{slug}/submit/")
    page = opened(window, "Half Typed", "Publish", "approver")
    page.get_by_text("Send it back").click()
    page.get_by_label("Note for readers").fill("Note. ")
    page.get_by_label("What should change").press_sequentially("The second claim")
    expect(page.locator("#f-change-note")).to_contain_text("Saved")
    page.keyboard.type(" is wrong.")
    page.get_by_label("Note for readers").fill("Another note.")
    expect(page.locator("#f-change-note")).to_contain_text("took it back to draft")
    expect(page.get_by_label("What should change")).to_have_value("The second claim is wrong.")


def test_sign_out_works_after_signing_in_again_in_another_tab(window):
    page = window("editor")
    other = page.context.new_page()
    other.goto("/desk/")
    press(other, "Sign out")
    sign_in(other, "editor")
    press(page, "Sign out")
    page.goto("/desk/")
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()


def test_typing_on_after_a_lost_answer_is_no_clash(window, site):
    slug = create(site, "Lost Answer")
    page = opened(window, "Lost Answer", "Write-up")

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    page.route("**/save/", lose_the_answer, times=1)
    with expected_errors("ERR_FAILED|htmx:afterRequest|htmx:sendError"):
        page.get_by_label("Summary").fill("One")
        expect(page.locator("#f-summary")).to_contain_text("no connection")
    assert api(site, "GET", f"{slug}/")["content"]["summary"] == "One"
    page.get_by_label("Summary").fill("One, two")
    wait_for(lambda: page.title() and "two" in str(api(site, "GET", f"{slug}/")), "the save")
    expect(page.locator("#f-summary .status")).to_have_text("Saved")


def test_after_taking_theirs_the_scorecard_follows_and_the_next_change_lands(window, site):
    slug = create(site, "Taken")
    page = opened(window, "Taken", "Measurements")
    change(site, slug, "runs", [{"passed": False}], was=READY["runs"])
    page.get_by_label("Runs").fill("9\n10")
    expect(page.locator("#f-runs")).to_contain_text("The Approver changed this")
    page.get_by_role("button", name="Take theirs").click()
    expect(page.locator("#scorecard li", has_text="Reliability")).to_contain_text(re.compile(r" 0"))
    page.get_by_label("Runs").fill("9\n9\n9")
    expect(page.locator("#f-runs .status")).to_have_text("Saved")


def test_two_people_check_one_claim_and_see_each_other(window, site):
    slug = create(site, "Shared", claim_checks=[])
    first, second = (opened(window, "Shared", "Claims", role) for role in ("editor", "approver"))
    expect(second.locator("#here")).to_have_text("Also here: The Editor")
    for page, outcome, saw in [(first, "hit", "817"), (second, "miss", "12 are empty")]:
        page.get_by_label("Outcome").select_option(outcome)
        expect(page.locator("#f-checks-c1")).to_contain_text("Saved")
        page.get_by_label("What you observed").fill(saw)
        expect(page.locator("#f-checks-c1")).to_contain_text("Saved")
    checks = api(site, "GET", f"{slug}/")["content"]["claim_checks"]
    assert [(c["outcome"], c["observed"]) for c in checks] == [
        ("hit", "817"),
        ("miss", "12 are empty"),
    ]
    second.get_by_role("button", name="Show theirs").click()
    expect(second.get_by_label("Outcome")).to_have_count(2)


def test_found_nothing_is_unticked_beside_a_finding(window, site):
    create(site, "Ticked", safety={"findings": []})
    page = opened(window, "Ticked", "Measurements")
    nothing = page.get_by_label("I checked its safety and found nothing")
    expect(nothing).to_be_checked()
    page.get_by_label("What it does").fill("Reads keys")
    expect(nothing).not_to_be_checked()
    page.get_by_role("button", name="Remove this row").click()
    nothing.check()
    expect(page.locator("#basis-safety")).to_contain_text("100")


def test_added_stays_until_other_text_is_selected(window, site, forge):
    pin(site, forge, create(site, "Quoted"))
    page = opened(window, "Quoted", "Files")
    page.locator("#L5").click(click_count=3)
    page.get_by_role("button", name="Add claim").click()
    expect(page.locator("#quoting")).to_contain_text("Added.")
    page.evaluate("document.dispatchEvent(new Event('selectionchange'))")
    page.wait_for_timeout(400)
    assert "Added." in page.locator("#quoting").inner_text()
    page.locator("#L7").click(click_count=3)
    expect(page.locator("#quoting")).not_to_contain_text("Added.")


def test_an_approver_withholds_the_version_that_shows_a_secret(window, site, forge):
    pin(site, forge, slug := create(site, "Leaky", findings=[finding("f1", SECRET)]))
    publish(site, slug)
    change(site, slug, "findings.f1.redacted", True)
    change(site, slug, "change", {"kind": "correction", "note": "Redacts a token."})
    publish(site, slug)
    page = opened(window, "Leaky", "Findings", "approver")
    page.get_by_role("link", name="Readers can still see what is redacted").click()
    page.get_by_label("Why it is withheld").fill("It showed a token.")
    assert serious_violations(page) == []
    press(page, "Withhold")
    assert page.goto(f"/reviews/{slug}/v1/").status == 410
    expect(page.locator("main")).to_contain_text("Version 1 was withheld")
    assert page.goto(f"/reviews/{slug}/").status == 200


def test_the_team_page_shows_an_invitation_at_once_and_changes_a_person_in_place(window):
    page = window("admin")
    page.goto("/desk/team/")
    page.get_by_label("Invite by e-mail").fill("new@example.org")
    page.get_by_role("button", name="Make a link").click()
    invitation = page.locator("#invitations")
    expect(invitation).to_contain_text("new@example.org invited as editor")
    press(page, "Revoke", invitation)
    person = page.locator("details", has_text="The Admin")
    person.locator("summary").click()
    person.get_by_label("Name").fill("The Keeper")
    press(page, "Save", person)
    assert page.url.endswith("/desk/team/")
    expect(page.locator("main")).to_contain_text("Saved The Keeper.")


def test_the_manuals_api_example_ends_in_a_publication(site):
    needs.program("curl")
    manual = (Path(__file__).parents[4] / "docs/api.md").read_text(encoding="utf-8")
    script = re.search(r"(?s)```sh\n(.*?)```", manual)[1].replace("http://127.0.0.1:8000", site.url)
    tokens = {"TOKEN": site.tokens["editor"], "APPROVERS_TOKEN": site.tokens["approver"]}
    subprocess.run(["sh", "-ec", script], env=os.environ | tokens, check=True, capture_output=True)
    assert site.api("GET", "scores/my-tool/").json()["grade_status"] == "pending_ab"


def test_a_carried_finding_stays_tied_to_its_row_when_the_row_is_reworded(site, window):
    slug = create(site, "Reworded", findings=[finding("f1", "connect()", title="It phones home")])
    api(site, "POST", f"{slug}/carry-over/", finding_id="f1", to="exfil")
    page = window("editor")
    open_draft(page, "Reworded", "Measurements")
    safety = page.locator("#f-safety")
    safety.get_by_role("button", name="Add another finding").click()
    safety.get_by_label("Kind").last.select_option("other")
    safety.get_by_label("What it does").last.fill("It phones home twice")
    safety.get_by_label("What it does").first.fill("Uploads on start")
    open_tab(page, "Verdicts")
    rows = api(site, "GET", f"{slug}/")["content"]["safety"]["findings"]
    assert [(row["note"], row.get("origin")) for row in rows] == [
        ("Uploads on start", "finding:f1"),
        ("It phones home twice", None),
    ]


def test_a_note_for_readers_can_be_cleared(site, window):
    slug = create(site, "Noted")
    publish(site, slug)
    change(site, slug, "change", {"kind": "update", "note": "A slip."})
    page = window("editor")
    open_draft(page, "Noted", "Publish")
    clear_the_note(page)
    assert "change" not in api(site, "GET", f"{slug}/")["content"]
