"""Chromium, driven as an editor would drive it."""

import re
from contextlib import contextmanager

from tests.support import needs
from tests.support.site import PASSWORD

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]

# What went wrong in any window since the last test.
FAULTS = []
_WINDOWS = []

# Chromium says this of a refusal or a missing page too, which are answers that Rocky means.
_REFUSED = re.compile(r"Failed to load resource: the server responded with a status of 4\d\d")


@contextmanager
def chromium():
    from playwright.sync_api import Error, expect, sync_playwright

    # The headless shell opens a window with half the work of the whole browser.
    path = needs.program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        except Error:
            needs.lacking("a Chromium that starts")
        new_context = browser.new_context
        browser.new_context = lambda **options: _watched(new_context(**options))
        browser.new_page = lambda **options: browser.new_context(**options).new_page()
        yield browser
        browser.close()
        FAULTS.clear()  # A window that outlived its site could not reach it.


def _watched(context):
    def on_console(message):
        if message.type == "error" and not _REFUSED.match(message.text):
            FAULTS.append(f"{message.page.url}: {message.text}")

    def on_response(response):
        if response.status >= 400 and response.request.resource_type not in ("document", "xhr"):
            FAULTS.append(f"{response.url}: {response.status}")

    context.on("console", on_console)
    context.on("response", on_response)
    context.on("weberror", lambda error: FAULTS.append(f"{error.page.url}: {error.error}"))
    _WINDOWS.append(context)
    return context


@contextmanager
def without_faults():
    """Around every test. It closes the test's windows, whose errors would be the next one's."""
    start = len(_WINDOWS)
    try:
        yield
    finally:
        while _WINDOWS[start:]:
            _WINDOWS.pop().close()
        faults = FAULTS.copy()
        FAULTS.clear()
    assert not faults, "\n".join(["The browser logged errors:", *faults])


@contextmanager
def expected_errors(pattern):
    """For a test that causes errors on purpose, as by cutting the connection."""
    start = len(FAULTS)
    yield
    FAULTS[start:] = [fault for fault in FAULTS[start:] if not re.search(pattern, fault)]


def new_page(browser, site, **options):
    """A browser window of its own."""
    page = browser.new_context(base_url=site.url, **options).new_page()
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


def approve_and_publish(page, approver):
    """Submit the open review, and leave the approver on its public page."""
    open_tab(page, "Publish")
    press(page, "Submit for approval")
    approver.goto(page.url)
    press(approver, "Approve this revision")
    press(approver, "Publish now")
    approver.get_by_role("link", name="View live").click()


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
