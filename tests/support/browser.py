"""Chromium, driven as an editor would drive it."""

from contextlib import contextmanager

from tests.support import needs
from tests.support.site import PASSWORD

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@contextmanager
def chromium():
    from playwright.sync_api import Error, expect, sync_playwright

    path = needs.program("chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        except Error:
            needs.lacking("a Chromium that starts")
        yield browser
        browser.close()


def new_page(browser, site, **options):
    """A browser window of its own. `page.faults` collects script errors and policy violations."""
    page = browser.new_context(base_url=site.url, **options).new_page()
    page.faults = []
    page.on("pageerror", lambda error: page.faults.append(str(error)))
    page.on("console", lambda m: "Content Security" in m.text and page.faults.append(m.text))
    page.on("dialog", lambda dialog: dialog.accept())
    return page


def sign_in(page, role):
    page.goto("/accounts/login/")
    page.get_by_label("Email").fill(f"{role}@example.org")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url("**/desk/")
    return page


def open_tab(page, name):
    tab = page.get_by_role("navigation", name="Sections").get_by_role("link", name=name)
    with page.expect_navigation():
        tab.click()


def press(page, name, within=None):
    """Press a button whose action leads to a new or refreshed page."""
    with page.expect_navigation():
        (within or page).get_by_role("button", name=name, exact=True).click()


def serious_violations(page):
    from axe_playwright_python.sync_playwright import Axe

    found = Axe().run(page).response["violations"]
    return [
        f"{page.url}: {violation['id']}: {violation['nodes'][0]['html'][:200]}"
        for violation in found
        if violation["impact"] in ("serious", "critical")
    ]


def api(site, method, path, role="editor", **body):
    response = site.api(method, f"drafts/{path}", site.tokens[role], json=body)
    assert response.ok, response.text
    return response.json()


def open_draft(page, title, tab):
    page.goto(f"/desk/?queue=all&q={title}")
    page.get_by_role("link", name=title).click()
    open_tab(page, tab)
