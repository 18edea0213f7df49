"""A real site, with its workers, a real sandbox and a browser."""

from datetime import UTC, datetime, timedelta
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from reviews.audits.desk.tabs import TABS
from tests.support import git, github
from tests.support.audits import WORKS
from tests.support.browser import new_page, open_draft, open_tab, press, serious_violations, sign_in
from tests.support.notes import clear_the_note
from tests.support.projects import make_project, sandbox_settings
from tests.support.site import running_site, wait_for
from tests.support.team import READY

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    sandbox_settings()
    folder = tmp_path_factory.mktemp("site")
    with git.serve(folder / "forge") as forge, github.serve() as stand_in:
        variables = forge.env | {
            "ROCKY_GIT_HOSTS": forge.host,
            "ROCKY_GITHUB_URL": stand_in.url,
            "ROCKY_GITHUB_API_URL": stand_in.api_url,
            "ROCKY_GITHUB_CLIENT_ID": github.CLIENT_ID,
            "ROCKY_GITHUB_CLIENT_SECRET": github.CLIENT_SECRET,
            "ROCKY_OPEN_PRIVATE_AUDITS": "1",
        }
        with running_site(folder, **variables) as site:
            yield site, site.add_cast(), forge, stand_in


def test_from_a_url_to_the_published_page(world, browser):
    site, _, forge, _ = world
    forge.create().commit(WORKS)
    page = sign_in(new_page(browser, site), "editor")
    page.get_by_role("link", name="Audits").click()
    page.get_by_label("Repository URL").fill(forge.url())
    press(page, "Fetch and plan")

    step = page.locator(".step").first
    step.get_by_text("Change this step").click()
    for command, stamp in [("make run -s", "A guess"), ("make run", "Documented")]:
        step.get_by_label("Command").fill(command)
        expect(step.get_by_role("heading")).to_contain_text(stamp)
    press(page, "Run the plan")
    expect(page.locator(".verdict")).to_contain_text("PASS")
    violations = serious_violations(page)

    open_tab(page, "Your input")
    area = page.locator("details", has_text="Documentation")
    area.locator("summary").click()
    area.get_by_label("Your score").fill("40")
    area.get_by_label("Why").fill("It never says what the tool is for.")
    expect(area).to_contain_text("Saved")
    press(page, "Submit for approval")

    signer = sign_in(new_page(browser, site), "approver")
    signer.goto(page.url)
    press(signer, "Approve this revision")
    press(signer, "Publish now")
    signer.get_by_role("link", name="View live").click()
    expect(signer.locator(".hero")).to_contain_text("approved by The Approver")
    signer.locator("summary", has_text="Documentation").click()
    expect(signer.get_by_text("It never says what the tool is for.")).to_be_visible()
    assert violations + serious_violations(signer) == []

    page.reload()
    clear_the_note(page)
    press(page, "Run again")
    expect(page.locator("#heading")).to_contain_text("Draft")
    for tab in TABS:
        assert page.goto(urljoin(page.url, f"../{tab}/")).status == 200


def test_confirming_an_offer_after_typing_in_its_section(world, browser):
    site, tokens, forge, _ = world
    content = {"title": "Offered", "repo": forge.url("acme/offered")}
    content["commit"] = forge.create("acme/offered").commit(WORKS)
    site.api("POST", "drafts/", tokens["editor"], json={"content": content})
    page = sign_in(new_page(browser, site), "editor")
    open_draft(page, "Offered", "Measurements")
    press(page, "Audit this commit")
    press(page, "Run the plan")
    expect(page.locator(".verdict")).to_contain_text("PASS")
    page.get_by_role("link", name="Back to the review").click()
    page.get_by_label("Runs").fill("9")
    press(page, "Confirm", page.locator("form", has_text="Reliability:"))
    expect(page.locator("#basis-reliability")).to_contain_text("that Rocky ran: make run")


def test_a_private_audit_from_signing_in_with_github(world, browser):
    site, _, _, stand_in = world
    stand_in.add_repository("acme/secret", WORKS, private=True)
    page = new_page(browser, site)
    page.goto("/accounts/login/")
    press(page, "Continue with GitHub")
    page.get_by_label("Private repository").fill("acme/secret")
    press(page, "Continue")
    press(page, "Continue to GitHub")
    expect(page.get_by_role("button", name="Run the plan")).to_be_visible()
    files = [site.log, *(path for path in site.log.parent.glob("home/*") if path.is_file())]
    assert not any(token.encode() in p.read_bytes() for p in files for token in stand_in.tokens)


def test_a_long_audit_does_not_hold_up_scheduled_publishing(world):
    site, tokens, forge, _ = world

    def call(method, path, role="editor", **body):
        response = site.api(method, path, tokens[role], json=body)
        assert response.ok, response.text
        return response.json()

    forge.create("acme/slow").commit(make_project("sleep 500"))
    audit = f"audit-drafts/{call('POST', 'audit-drafts/', url=forge.url('acme/slow'))['slug']}/"
    wait_for(lambda: call("GET", audit)["plan"], "the plan")
    call("POST", f"{audit}run/")
    wait_for(lambda: call("GET", audit)["job"]["progress"].startswith("Step 1"), "the first step")

    slug = call("POST", "drafts/", content=READY)["slug"]
    sha256 = call("POST", f"drafts/{slug}/submit/")["sha256"]
    call("POST", f"drafts/{slug}/approve/", "approver", sha256=sha256)
    at = datetime.now(UTC) + timedelta(seconds=2)
    call("POST", f"drafts/{slug}/publish/", sha256=sha256, at=at.isoformat())
    wait_for(lambda: site.api("GET", f"scores/{slug}/").ok, "the publication")
    assert call("GET", audit)["job"]["status"] == "running"
    # Otherwise the site would wait for the audit when it stops.
    site.shell("from reviews.models import Job; Job.objects.update(state='cancelled')")


def test_a_plan_saves_as_it_is_typed_and_clashes_as_a_review_does(world, browser):
    site, _, forge, _ = world
    forge.create("acme/contested").commit(WORKS)
    page, other = (sign_in(new_page(browser, site), role) for role in ("editor", "approver"))
    page.get_by_role("link", name="Audits").click()
    page.get_by_label("Repository URL").fill(forge.url("acme/contested"))
    press(page, "Fetch and plan")
    expect(page.locator(".step").first).to_be_visible()
    other.goto(page.url)
    mine, theirs = (each.locator(".step").first for each in (page, other))
    for step in (mine, theirs):
        step.get_by_text("Change this step").click()

    theirs.get_by_label("Command").fill("echo theirs")
    expect(theirs).to_contain_text("Saved")
    mine.get_by_label("Command").fill("echo mine")
    mine.get_by_role("button", name="Keep mine").click()
    expect(mine.locator("pre")).to_have_text("echo mine")
    theirs.get_by_label("Command").fill("echo theirs again")
    theirs.get_by_role("button", name="Take theirs").click()
    expect(theirs.get_by_label("Command")).to_have_value("echo mine")

    page.get_by_text("Add a step").click()
    adding = page.locator("form", has_text="Add the step")
    adding.get_by_label("Command").fill("echo second")
    adding.get_by_label("Phase").select_option("first_value")
    press(page, "Add the step")
    for button, first in [("Move up", "echo second"), ("Remove", "echo mine")]:
        step = page.locator(".step", has_text="echo second")
        step.get_by_text("Change this step").click()
        press(page, button, step)
        expect(page.locator(".step pre").first).to_have_text(first)

    other.reload()
    theirs.get_by_text("Change this step").click()
    press(other, "Remove", theirs)
    expect(other.locator(".step pre")).to_have_text(["make test"])
    mine.get_by_text("Change this step").click()
    mine.get_by_label("Command").fill("echo kept")
    mine.get_by_role("button", name="Keep mine").click()
    expect(mine).to_contain_text("Saved")
    other.reload()
    expect(other.locator(".step pre")).to_have_text(["echo kept", "make test"])
