"""The note for readers, which every kind of document has, in a browser."""

from playwright.sync_api import expect


def clear_the_note(page):
    """Type a note, empty it again, and check that it is still empty on a fresh page."""
    note, kind = page.get_by_label("Note for readers"), page.get_by_label("Kind of change")
    for text, chosen in [("Typed by mistake.", "retest"), ("", "")]:
        note.fill(text)
        expect(page.locator("#f-change-note")).to_contain_text("Saved")
        kind.select_option(chosen)
        expect(page.locator("#f-change-kind")).to_contain_text("Saved")
    page.reload()
    assert (note.input_value(), kind.input_value()) == ("", "")
