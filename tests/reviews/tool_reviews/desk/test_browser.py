"""The desk in a real browser, against the real server and its worker."""

import re

import pytest
import requests
from playwright.sync_api import expect

from reviews.tool_reviews.desk.tabs import TABS
from tests.support.browser import api, open_draft, open_tab, press, serious_violations, sign_in
from tests.support.site import PASSWORD, wait_for
from tests.support.subject import FILES, MOVED_ON, QUOTED, finding, findings_file
from tests.support.team import READY

pytestmark = pytest.mark.slow


def write_pending_verdict(page):
    open_tab(page, "Verdicts")
    page.get_by_label("UNPROVEN", exact=True).check()
    page.locator("#f-why").get_by_label("Why").fill("No A/B yet.")


def sign_and_publish(author, approver):
    open_tab(author, "Publish")
    press(author, "Submit for approval")
    approver.goto(author.url)
    press(approver, "Approve this revision")
    press(approver, "Publish now")
    approver.get_by_role("link", name="View live").click()


def test_from_nothing_to_published_with_two_accounts(window, site):
    first = window()
    first.goto(site.setup_link)
    first.get_by_label("Your name").fill("The Founder")
    first.get_by_label("E-mail address").fill("founder@example.org")
    first.get_by_label("Password").fill(PASSWORD)
    first.get_by_label("A team").check()
    press(first, "Create my account")
    first.get_by_role("link", name="Team").click()
    first.get_by_label("Invite by e-mail").fill("writer@example.org")
    first.get_by_role("button", name="Make a link").click()

    page = window()
    page.goto(first.get_by_label("Invitation link").input_value())
    page.get_by_label("Your name").fill("The Writer")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Create my account")
    page.get_by_role("link", name="New review").click()
    page.get_by_label("Name of the tool").fill("Quick Grep")
    press(page, "Start the review")

    open_tab(page, "Claims")
    page.get_by_label("What it claims").fill("Twice as fast")
    press(page, "Add claim")
    page.get_by_label("Outcome").select_option("partly")
    open_tab(page, "Measurements")
    page.get_by_label("Minutes it took").fill("12")
    page.get_by_label("Runs").fill("9\n10\n11")
    page.get_by_label("I followed the README").check()
    scorecard = page.get_by_role("complementary", name="Scorecard")
    expect(scorecard.get_by_role("img")).to_have_accessible_name("B+ 84/100")

    scorecard.get_by_role("link", name="A grade needs measured usefulness").click()
    page.get_by_label("With the tool", exact=True).first.fill("8\n9\n9")
    page.get_by_label("Without the tool").fill("5\n6\n5")
    open_tab(page, "Verdicts")
    page.get_by_label("HALF-REAL").check()
    page.locator("#f-why").get_by_label("Why").fill("Faster, but not twice.")
    expect(scorecard).to_contain_text("Nothing blocks publishing")
    sign_and_publish(page, first)

    reader = window()
    reader.goto("/reviews/quick-grep/")
    expect(reader.locator(".dial")).to_have_accessible_name("B+ 84/100")
    expect(reader.locator(".hero")).to_contain_text("Approved by The Founder")
    assert ">B+ 84/100<" in requests.get(f"{reader.url}badge.svg").text
    score = site.api("GET", "scores/quick-grep/").json()
    assert (score["grade"], score["score"]) == ("B+", 84)
    assert "The receipt holds." in site.rocky("verify", reader.url)


def test_what_was_typed_outlasts_a_clash_an_error_and_an_expired_login(window, site):
    api(site, "POST", "", content={"title": "Contested"})
    page = window("editor")
    open_draft(page, "Contested", "Write-up")

    def stored(key):
        return api(site, "GET", "contested/")["content"].get(key)

    for key, label, choice, kept in [
        ("summary", "Summary", "Keep mine", "Mine"),
        ("body", "The review", "Take theirs", "Theirs"),
    ]:
        api(
            site,
            "PATCH",
            "contested/",
            "approver",
            changes=[{"path": key, "was": None, "value": "Theirs"}],
        )
        field = page.locator(f"#f-{key}")
        page.get_by_label(label).fill("Mine")
        expect(field.locator(".typed")).to_have_text(["Theirs", "Mine"])
        field.get_by_role("button", name=choice).click()
        expect(field.locator(".notice")).to_have_count(0)
        expect(page.get_by_label(label)).to_have_value(kept)
        assert stored(key) == kept

    page.get_by_label("Byline").fill("x" * 301)
    expect(page.locator("#f-byline")).to_contain_text("at most 300 characters")
    expect(page.get_by_label("Byline")).to_have_value("x" * 301)
    page.get_by_label("Byline").fill("Short")
    expect(page.locator("#f-byline")).to_contain_text("Saved")

    page.context.clear_cookies(name="sessionid")
    page.get_by_label("Disclosure").fill("Typed while signed out")
    expect(page.locator("#f-disclosure")).to_contain_text("you are signed out")
    sign_in(page.context.new_page(), "editor")
    page.get_by_role("button", name="try again").click()
    wait_for(lambda: stored("disclosure") == "Typed while signed out", "the save")


def test_from_a_git_url_to_a_page_of_verified_findings(window, forge):
    commit = forge.create("acme/pack").commit(FILES)
    page, approver = window("editor"), window("approver")
    page.get_by_role("link", name="New review").click()
    page.get_by_label("Repository or package").fill(forge.url("acme/pack"))
    press(page, "Start the review")
    expect(page.locator("#f-snapshot")).to_contain_text(commit[:12])

    open_tab(page, "Claims")
    press(page, "Accept", page.locator("form", has_text="README.md:5"))
    expect(page.get_by_label("Claim c1")).to_contain_text("Quote verified")

    open_tab(page, "Files")
    page.get_by_label("Search the files").fill("create_connection")
    press(page, "Search")
    page.get_by_role("link", name="src/app.py:5").click()
    page.locator("#L5").click(click_count=3)
    page.get_by_label("Or what is wrong").fill("It phones home")
    page.get_by_label("Type").select_option("security_issue")
    page.get_by_role("button", name="Add finding").click()
    page.get_by_role("link", name="See the findings").click()
    expect(page.get_by_label("Finding f1")).to_contain_text("src/app.py:5")

    text = findings_file(finding("real", "return 1 / count"), finding("invented", "os.system(cmd)"))
    upload = {"name": "findings.json", "mimeType": "application/json", "buffer": text.encode()}
    page.get_by_label("Drop a findings file").set_input_files(upload)
    expect(page.get_by_role("heading", name="Read as a findings file")).to_be_visible()
    assert serious_violations(page) == []
    press(page, "Confirm the import")
    assert serious_violations(page) == []
    write_pending_verdict(page)
    open_tab(page, "Publish")
    expect(page.get_by_role("button", name="Submit for approval")).to_be_disabled()
    page.get_by_role("link", name="“Defect invented” is rejected").click()
    page.get_by_label("Finding f3").get_by_label("Dismiss it").fill("That line is not there.")
    sign_and_publish(page, approver)

    shown = approver.get_by_role("region", name="Findings")
    expect(shown.locator(".quoted")).to_have_text(
        [re.compile("create_connection"), re.compile("1 / count")]
    )
    expect(shown).to_contain_text("Total (higher is worse) 7 Depth Deep")
    expect(approver.locator("main")).not_to_contain_text("invented")
    assert serious_violations(approver) == []


def test_a_stale_review_is_retested_and_published(window, site, forge):
    repository = forge.create("acme/moving")
    old = repository.commit(FILES)
    api(site, "POST", "", content=READY | {"title": "Moving"})
    api(site, "POST", "moving/snapshot/", url=forge.url("acme/moving"))
    wait_for(lambda: api(site, "GET", "moving/jobs/")["results"][0]["status"] == "done", "the pin")
    api(
        site,
        "PATCH",
        "moving/",
        changes=[{"path": k, "was": None, "value": v} for k, v in QUOTED.items()],
    )
    sha256 = api(site, "POST", "moving/submit/")["sha256"]
    for name in ("approve", "publish"):
        api(site, "POST", f"moving/{name}/", "approver", sha256=sha256)
    new = repository.commit(MOVED_ON)

    page, approver = window("editor"), window("approver")
    open_draft(page, "Moving", "Details")
    page.get_by_role("button", name="Check for changes").click()
    expect(page.locator("main")).to_contain_text("moved from src/retry.py to src/loop.py")
    expect(page.locator(".job")).to_have_count(0)
    page.goto("/desk/?queue=stale")
    expect(page.locator(".drift .stamp")).to_have_text(
        ["Claim reworded", "Finding’s evidence gone"]
    )
    press(page, f"Retest on {new[:7]}")
    press(page, "Take the real text")
    expect(page.locator("#blockers")).to_contain_text("Reword the claim to match")
    press(page, "It still holds")
    expect(page.locator("#blockers")).not_to_contain_text("Reword the claim to match")
    open_tab(page, "Publish")
    page.get_by_label("Note for readers").fill("Retested on the newest commit.")
    sign_and_publish(page, approver)

    for said in (
        "Retest: Retested on",
        "790 ready-made",
        "src/loop.py:2",
        new[:12],
        f"earlier commit, {old[:7]}",
    ):
        expect(approver.locator("main")).to_contain_text(said)
    expect(approver.locator("main")).not_to_contain_text("Defect f1")
    page.goto("/desk/?queue=stale")
    expect(page.locator("main")).to_contain_text("Nothing is waiting here")


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (390, "dark")])
def test_the_main_pages_are_accessible_and_fit_the_screen(window, site, width, scheme):
    site.rocky("demo")
    page = window("admin")
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    open_draft(page, "Tidewatch", "Details")
    desk = page.url.removesuffix("details/")
    paths = [
        *(
            "/",
            "/method/",
            *(f"/reviews/example-{name}/" for name in ("ferret", "gloss", "magpie")),
        ),
        *(
            "/desk/?queue=all",
            "/desk/team/",
            "/desk/reviews/new/",
            *(f"{desk}{tab}/" for tab in TABS),
        ),
    ]
    for path in paths:
        page.goto(path)
        assert serious_violations(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
