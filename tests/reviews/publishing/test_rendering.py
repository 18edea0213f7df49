"""Stored pages are rendered again when, and only when, what makes them has changed."""

import shutil

from reviews.publishing.verbs import publication


def test_a_new_site_name_reaches_stored_pages(team, settings, client):
    review = team.published()
    publication.rebuild_listings()
    settings.SITE_NAME = "Bench Notes"
    publication.rebuild_listings()
    assert "· Bench Notes" in client.get(review.public_url).text.partition("</title>")[0]


def test_a_change_to_any_kinds_templates_renders_again(team, settings, tmp_path):
    team.published()
    settings.TEMPLATE_DIR = shutil.copytree(settings.TEMPLATE_DIR, tmp_path / "templates")
    assert [publication.rebuild_listings() for _ in range(2)] == [1, 0]
    for name, rendered in [
        ("tool_reviews/pages/parts/dial.html", 1),
        ("audits/pages/card.html", 1),
        ("publishing/pages/retracted.html", 1),
        ("publishing/desk/queue.html", 0),
    ]:
        (settings.TEMPLATE_DIR / name).write_text("changed")
        assert publication.rebuild_listings() == rendered, name
