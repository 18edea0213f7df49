"""The desk says what readers see, and why, in a person's words."""

import re

import pytest
from django.core.files.base import ContentFile
from django.utils import timezone

from reviews.tool_reviews.verbs import weights
from scoring.formats import InputError
from scoring.scorecard.rules import InstallFriction, WeightTable
from scoring.scorecard.wording import SUBSCORES
from tests.support.subject import finding, findings_file, junit, timings
from tests.support.text import words


def reweigh(admin, **table):
    asked = {"table": WeightTable.model_validate(table), "friction": InstallFriction()}
    weights.add_weight_set(**asked, note="New", replaces=0, actor=admin, now=timezone.now())


def tab(desk, review, name):
    return words(desk.get(f"/desk/reviews/{review.pk}/{name}/"))


def test_after_new_weights_the_desk_shows_what_readers_see(team, admin, desk):
    review = team.published()
    reweigh(admin, default={"claim": 100})
    page = tab(desk, review, "details")
    assert "B+ 80" in page.partition("Readers see")[0]
    assert re.search(r"Readers see B\+ 80. The weights now in force give A\S? 9\d", page)


def test_an_approval_on_old_weights_is_pointed_out(team, admin, desk):
    sha256 = team.approve(review := team.draft())
    seen = re.search(r'id="seen" value="(.*?)"', desk.get(review.get_absolute_url()).text)[1]
    reweigh(admin, default={"claim": 100})
    assert "would be published on the old ones, as B+ 80" in tab(desk, review, "publish")
    assert "published on those: Made-up Tool" in words(desk.get("/desk/reweighting/"))
    refusal = desk.post(f"/desk/documents/{review.pk}/publish/", {"sha256": sha256, "seen": seen})
    assert "the weights have changed" in refusal.text


@pytest.mark.parametrize("category", ["", "linters"])
def test_weights_cannot_all_be_zero(admin, category):
    zero = dict.fromkeys(SUBSCORES, 0)
    with pytest.raises(InputError, match="nothing could be scored"):
        reweigh(admin, **{"categories": {category: zero}} if category else {"default": zero})


def test_the_editor_chooses_what_the_unsafe_banner_leads_with(team, desk, client):
    found = [{"kind": "other", "note": "A loose mode"}, {"kind": "exfil", "note": "Uploads keys"}]
    review = team.draft(safety={"findings": found}, v2={"safe": {"verdict": "no", "why": "Keys."}})
    assert "Lead with this one : Uploads keys" in tab(desk, review, "verdicts").replace(":", " :")
    desk.post(f"/desk/reviews/{review.pk}/safety/lead/", found[1])
    page = words(client.get(team.publish(review).public_url))
    assert page.index("Uploads keys") < page.index("A loose mode")
    assert "Unsafe: Uploads keys" in client.get("/feed.xml").text


def test_the_desk_names_the_word_that_keeps_a_grade_pending(team, desk):
    review = team.draft(usefulness="Unproven until we run an A/B.")
    assert "pending while the usefulness text starts with “Unproven”" in tab(desk, review, "ab")
    assert "usefulness" in [notice.field for notice in team.copy(review).warnings]


def test_previews_and_clashes_show_no_raw_row_or_hash(subject, desk):
    files = [junit(2, 1), timings(a=[1, 2], b=[3, 4]), findings_file(finding("x", "import socket"))]
    pages = []
    for number, data in enumerate(files):
        file = ContentFile(data.encode(), name=f"file-{number}")
        url = desk.post(f"/desk/reviews/{subject.review.pk}/uploads/", {"file": file}).url
        pages += [words(desk.get(url + asked)) for asked in ("", "?use=check&claim=c1", "?use=ab")]
    subject.upload(files[1], use="runs")
    typed = {"path": "runs", "was": "null", "value": "9"}
    pages.append(words(desk.post(f"/desk/reviews/{subject.review.pk}/ab/save/", typed)))
    assert "Theirs Passed: 1 Passed: 2" in pages[-1] and "Partly: 2 of 3 tests passed" in pages[1]
    raw = re.compile(r"[0-9a-f]{20}|\b(source|passed|outcome|identity|origin): |_")
    assert [page for page in pages if raw.search(page)] == []
