"""Round-ups, comparisons and a maker's answer, in a browser against the real server."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import api, new_page, open_tab, press, serious_violations, sign_in
from tests.support.notes import clear_the_note
from tests.support.site import running_site
from tests.support.team import READY

pytestmark = pytest.mark.slow

PHONE = {"width": 390, "height": 800}


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    with running_site(tmp_path_factory.mktemp("site"), "--only", "web") as site:
        site.tokens = site.add_cast(examples=True)
        yield site


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def publish(editor, approver):
    press(editor, "Submit for approval")
    approver.goto(editor.url)
    press(approver, "Approve this revision")
    press(approver, "Publish now")
    approver.get_by_role("link", name="View live").click()


def test_a_round_up_is_made_and_then_a_maker_answers_one_of_its_reviews(site, browser):
    page, approver = (sign_in(new_page(browser, site), role) for role in ("editor", "approver"))
    page.get_by_role("link", name="New round-up").click()
    page.get_by_label("The question").fill("Which is best?")
    press(page, "Start the round-up")
    for action in ("Add Pouch", "Add Haversack", "Pick Haversack"):
        press(page, action)
    page.get_by_label("Label").fill("Best for most")
    page.get_by_label("Why").fill("It did every task.")
    faults = serious_violations(page)
    page.get_by_role("link", name="Go to Publish").click()
    publish(page, approver)
    roundup = approver.url
    expect(approver.locator(".calls")).to_contain_text("It did every task.")
    page.reload()
    clear_the_note(page)

    page.goto("/desk/?queue=published")
    page.get_by_role("link", name="Pouch").click()
    open_tab(page, "Maker")
    page.get_by_label("Who it is for").fill("Its maker")
    page.get_by_role("button", name="Make a link").click()
    maker = new_page(browser, site)
    maker.set_viewport_size(PHONE)
    maker.goto(page.get_by_label("The maker’s link").input_value())
    maker.get_by_text("Answer this claim").click()
    maker.get_by_label("Your answer").fill("It needs Python.")
    maker.get_by_label("Your name").fill("The maker")
    press(maker, "Send it to the editors")
    expect(maker.locator("#sent")).to_contain_text("It needs Python.")
    assert fits(maker)

    page.reload()
    page.get_by_label("Our reply").fill("We now say so.")
    page.get_by_label("Status").select_option("corrected")
    faults += serious_violations(page) + serious_violations(maker)
    press(page, "Include it")
    open_tab(page, "Publish")
    page.get_by_label("Kind of change").select_option("correction")
    page.get_by_label("Note for readers").fill("Its maker answered.")
    expect(page.locator("#scorecard")).to_contain_text("Nothing blocks")
    publish(page, approver)
    expect(approver.locator(".ledger > li").first).to_contain_text("We now say so.")
    maker.goto(roundup)
    expect(maker.get_by_role("columnheader", name="Pouch")).to_contain_text("Since corrected")
    assert faults == []


def test_a_reader_compares_on_a_phone_without_javascript(site, browser):
    with browser.new_context(base_url=site.url, java_script_enabled=False, viewport=PHONE) as phone:
        page = phone.new_page()
        page.goto("/")
        for title in ("Haversack", "Portmanteau"):
            page.get_by_label(f"Compare {title}").check()
        page.get_by_role("button", name="Compare the ticked").click()
        page.get_by_role("row", name="Safety").last.get_by_role("button", name="70").click()
        expect(page.locator(":popover-open")).to_contain_text("tables.example.org")
        page.get_by_role("button", name="Close").click()
        expect(same := page.get_by_role("row", name="Skips binary files")).to_be_visible()
        assert [round(c.bounding_box()["width"]) for c in same.get_by_role("cell").all()] == [
            175
        ] * 2
        page.get_by_label("Hide rows where all agree").check()
        expect(same).to_be_hidden()
        expect(page.get_by_role("row", name="Warns of a committed token")).to_be_visible()


def test_long_names_never_widen_a_phones_page(site, browser):
    long = "W" * 79
    content = READY | {"slug": "long", "title": long, "category": long, "tags": [long + "x"]}
    api(site, "POST", "", content=content)
    signed = {"sha256": api(site, "POST", "long/submit/")["sha256"]}
    api(site, "POST", "long/approve/", role="approver", **signed)
    api(site, "POST", "long/publish/", **signed)
    page = new_page(browser, site)
    page.set_viewport_size(PHONE)
    many = "&r=example-".join(["long", "ferret", "gloss", "magpie"])
    for url in (
        *("/", f"/?category={long}", "/reviews/long/", f"/categories/{long}/", "/method/"),
        *(
            f"/compare/?r={many}",
            "/compare/choose/",
            "/roundups/",
            "/roundups/example-which-packer/",
        ),
    ):
        assert (url, page.goto(url).status, fits(page)) == (url, 200, True)
    assert serious_violations(page) == []


def test_ticks_outlast_a_search_a_filter_and_going_back(site, browser):
    page = new_page(browser, site)
    page.goto("/")
    page.get_by_label("Compare Haversack").check()
    page.get_by_label("Compare Ferret").check()
    page.get_by_role("searchbox").fill("Pouch")
    press(page, "Show")
    page.get_by_label("Compare Pouch").check()
    page.locator("#compare").get_by_label("Ferret").uncheck()
    page.go_back()
    expect(page.get_by_label("Compare Pouch")).to_be_checked()
    expect(page.get_by_label("Compare Ferret")).not_to_be_checked()
    page.goto("/?tag=no-such-tag")
    faults = serious_violations(page)
    press(page, "Compare the ticked reviews")
    assert sorted(page.locator("h1").inner_text().split(" vs ")) == ["Haversack", "Pouch"]
    assert faults == []


def test_a_phone_shows_whose_each_cell_is_and_what_the_readers_weights_give(site, browser):
    page = new_page(browser, site, viewport=PHONE)
    four = "&".join(f"r=example-{name}" for name in ("haversack", "portmanteau", "pouch", "ferret"))
    page.goto(f"/compare/?{four}")
    page.get_by_role("row", name="Licence").scroll_into_view_if_needed()
    for header in page.get_by_role("columnheader").all():
        expect(header).to_be_in_viewport(ratio=0.99)

    page.get_by_text("Weigh the sub-scores your own way").click()
    page.get_by_role("spinbutton", name="Safety").fill(".5")
    press(page, "Work it out")
    expect(page.get_by_role("row", name="By your weights")).to_be_in_viewport(ratio=0.99)

    page.goto(f"/compare/?{four}&r=example-gloss")
    last = page.get_by_role("row", name="Licence").get_by_role("cell").last
    assert last.evaluate("cell => getComputedStyle(cell, '::before').content") == '"Gloss"'
    assert fits(page)


def test_an_override_in_a_name_does_not_turn_round_the_next_name(site, browser):
    api(site, "POST", "", content=READY | {"slug": "turned", "title": "Evil\u202eloot"})
    signed = {"sha256": api(site, "POST", "turned/submit/")["sha256"]}
    api(site, "POST", "turned/approve/", role="approver", **signed)
    api(site, "POST", "turned/publish/", **signed)
    page = new_page(browser, site)
    page.goto("/compare/?r=turned&r=example-pouch")
    assert page.title().startswith("Evilloot vs Pouch")
    assert page.locator("h1").inner_text() == "Evilloot vs Pouch"
