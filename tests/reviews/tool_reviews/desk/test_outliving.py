"""In a browser: words whose ground has moved, copies of what is withheld, and a maker's typing."""

import pytest
from playwright.sync_api import expect

from tests.reviews.tool_reviews.desk.test_second_act import change, create, opened, publish
from tests.support.browser import api, open_tab, press, serious_violations
from tests.support.site import wait_for
from tests.support.subject import SECRET, finding

pytestmark = pytest.mark.slow

TWO_CLAIMS = [{"id": "c1", "text": "It is quick"}, {"id": "c2", "text": "It is small"}]


def counter(speed, description):
    return {
        "README.md": f"# Tally\n\nIt counts words **{speed} faster** than anything else.\n",
        "pyproject.toml": f'[project]\nname = "tally"\ndescription = "{description}"\n',
    }


def publish_from_the_desk(page, approver):
    open_tab(page, "Publish")
    page.get_by_label("Note for readers").fill("It has changed.")
    expect(page.locator("#scorecard")).to_contain_text("Nothing blocks")
    press(page, "Submit for approval")
    approver.goto(page.url)
    press(approver, "Approve this revision")
    press(approver, "Publish now")
    approver.get_by_role("link", name="View live").click()


def test_after_a_retest_the_claim_and_the_description_follow_and_the_check_waits(
    window, site, forge
):
    repository = forge.create("acme/tally")
    repository.commit(counter("10x", "A fully offline word counter"))
    claim = {"id": "c1", "text": "It counts words 10x faster than anything else."}
    claim |= {"path": "README.md:3", "quote": "It counts words **10x faster** than anything else."}
    slug = create(site, "Word Tally", claims=[claim])
    api(site, "POST", f"{slug}/snapshot/", url=forge.url("acme/tally"))
    wait_for(lambda: "snapshot" in api(site, "GET", f"{slug}/")["content"], "the pin")
    publish(site, slug)
    newer = repository.commit(counter("3x", "A cloud word counter"))

    page = opened(window, "Word Tally", "Details")
    press(page, "Check for changes")
    press(page, f"Retest on {newer[:7]}")
    expect(page.get_by_role("button", name="Take the real text")).to_be_visible()
    press(page, "Take the real text")
    expect(page.locator("#blockers")).to_contain_text("checked as “It counts words 10x faster")
    assert serious_violations(page) == []
    press(page, "It still holds")
    publish_from_the_desk(page, reader := window("approver"))
    expect(reader.locator(".ledger b").first).to_contain_text("3x faster")
    expect(reader.locator(".hero")).to_contain_text("A cloud word counter")
    assert "10x" not in reader.content() and "offline" not in reader.content()


def test_a_maker_loses_nothing_by_sending_one_answer_or_by_a_link_that_has_ended(window, site):
    slug = create(site, "Twice Answered", claims=TWO_CLAIMS)
    publish(site, slug)
    link = api(site, "POST", f"{slug}/reply-links/", sent_to="Its maker")
    maker = window()
    maker.goto(link["url"])
    for claim, text in zip(maker.locator(".ledger > li").all(), ("Very.", "Tiny."), strict=True):
        claim.get_by_text("Answer this claim").click()
        claim.get_by_label("Your answer").fill(text)
    claim.get_by_label("Your name").fill("The maker")
    press(maker, "Send it to the editors", claim)
    expect(maker.locator("#sent")).to_contain_text("Tiny.")
    unsent = maker.get_by_role("alert").filter(has_text="To “It is quick”")
    expect(unsent.get_by_label("Your answer")).to_have_value("Very.")
    expect(unsent.get_by_label("Your name")).to_have_value("The maker")
    assert [each["text"] for each in api(site, "GET", f"{slug}/answers/")["results"]] == ["Tiny."]
    assert serious_violations(maker) == []

    site.api("DELETE", f"drafts/{slug}/reply-links/{link['id']}/", site.tokens["editor"])
    press(maker, "Send it to the editors", unsent)
    expect(maker.get_by_role("heading", level=1)).to_have_text("This link no longer works")
    expect(maker.get_by_label("Your answer")).to_have_value("Very.")

    [answer] = api(site, "GET", f"{slug}/answers/")["results"]
    api(site, "POST", f"{slug}/answers/{answer['id']}/include/", status="upheld", reply="Yes.")
    page = opened(window, "Twice Answered", "Claims")
    page.get_by_label("Claim c2").get_by_label("Claim", exact=True).fill("It is the smallest")
    open_tab(page, "Maker")
    expect(page.locator("main")).to_contain_text("That claim now says “It is the smallest”.")
    change(site, slug, "change", {"kind": "update", "note": "Soon."})
    publish_from_the_desk(page, reader := window("approver"))
    expect(reader.locator(".answer")).to_contain_text("as it was worded then: “It is small”")


def test_an_approver_is_told_which_copies_go_with_a_version(window, site):
    secret = SECRET[::-1]
    slugs = [create(site, "Copied From", findings=[finding("f1", f'token = "{secret}"')])]
    slugs.append(create(site, "Beside It"))
    for slug in slugs:
        publish(site, slug)
    content = {"question": "Which leaks?", "reviews": slugs, "body": f"It ships {secret}."}
    drafts = "../roundup-drafts/"
    publish(site, drafts + api(site, "POST", drafts, content=content)["slug"])
    change(site, slugs[0], "findings.f1.redacted", True)

    page = opened(window, "Copied From", "Publish", "approver")
    form = page.locator("details", has_text="Withhold a version")
    expect(form).to_contain_text("Version 1 of the round-up Which leaks? shows it too.")
    form.get_by_label("Why it is withheld").fill("It showed a token.")
    press(page, "Withhold")
    expect(page.locator("main")).to_contain_text(
        "version 1 of the round-up “Which leaks?”, which went"
    )
    page.goto("/roundups/which-leaks/")
    expect(page.locator("main")).to_contain_text("This was retracted")
    assert secret not in page.content()
