"""No edit is lost, and a draft may be unfinished but never invalid."""

from decimal import Decimal

import pytest
from django.utils import timezone

from reviews.publishing.content.outline import Change
from reviews.publishing.errors import Clash
from reviews.tool_reviews.verbs import editing
from scoring.formats.errors import InputError

pytestmark = pytest.mark.database


def write(team, review, *changes):
    changes = [Change(*change) for change in changes]
    return editing.edit_review(
        review_id=review.pk, changes=changes, actor=team.editor, now=timezone.now()
    )


def test_edits_to_different_fields_from_one_old_page_all_land(team):
    review = team.draft()
    write(team, review, ("install.minutes", None, Decimal("9.90")))
    write(team, review, ("install.fails_as_written", None, False))
    write(team, review, ("claims.c1.text", "Ships 817 skills", "Ships 818 skills"))
    write(team, review, ("claims.c1.headline", None, True))
    content = team.copy(review).content
    assert str(content["install"]["minutes"]) == "9.90"
    assert content["install"]["fails_as_written"] is False
    assert content["claims"] == [{"id": "c1", "text": "Ships 818 skills", "headline": True}]


def test_a_clash_gives_both_texts_and_writes_none_of_the_changes(team):
    review = team.draft()
    write(team, review, ("why", "The count holds.", "Theirs"))
    with pytest.raises(Clash) as clash:
        write(team, review, ("summary", None, "New"), ("why", "The count holds.", "Mine"))
    [conflict] = clash.value.conflicts
    assert (conflict.path, conflict.current, conflict.yours) == ("why", "Theirs", "Mine")
    assert "summary" not in team.copy(review).content


def test_a_write_that_is_sent_twice_is_no_clash(team):
    review = team.draft()
    change = ("checks.c1", [{"claim": "c1", "outcome": "hit"}], [{"outcome": "MISS"}])
    assert [write(team, review, change).review.edition for _ in range(2)] == [1, 1]


@pytest.mark.parametrize(
    ("path", "value", "field", "subscore"),
    [
        ("performance.subject", 2, "performance", "performance"),
        ("safety.findings", [{"kind": "exfil"}], "safety", "safety"),
        ("safety.scanner.tp", 3, "safety", "safety"),
        ("checks.c1", [{"observed": "No outcome yet"}], "checks.c1", "claim"),
    ],
)
def test_an_unfinished_section_is_kept_unscored_and_blocks(team, path, value, field, subscore):
    review = team.draft()
    team.edit(review, {path: value})
    copy = team.copy(review)
    assert copy.card.data()["subscores"][subscore] is None
    assert [notice.field for notice in copy.blockers] == [field]
    assert team.edit(review, {path: None}).blockers == []


@pytest.mark.parametrize(
    ("path", "value", "said"),
    [
        ("install.minutes", -1, "Install: minutes should be greater than or equal to 0"),
        ("saftey.findings", [], "the nearest known key is 'safety'"),
        ("subscores", {"claim": 100}, "unknown key 'subscores'"),
        ("v2.safe.verdict", "unproven", "should be 'yes', 'mixed', 'no' or 'unverified'"),
        ("slug", "Not A Slug", "only lower-case letters"),
        ("slug", None, "Address: is missing"),
        ("why", "a\0b", "why holds a NUL character"),
        ("claims", [{"text": "No id"}], "every row needs an id"),
        ("snapshot.commit", "abc", "cannot be typed"),
        ("rules", {"weights": {"claim": 99}}, "cannot be typed"),
        ("attachments.a", {"sha256": "0" * 64}, "cannot be typed"),
    ],
)
def test_an_invalid_value_is_refused_with_its_place(team, path, value, said):
    review = team.draft()
    before = team.copy(review).content
    with pytest.raises(InputError, match=said):
        team.edit(review, {path: value})
    assert team.copy(review).content == before


def test_addresses_are_unique_and_fixed_once_published(team):
    first, second = team.published(), team.draft()
    assert (first.slug, second.slug) == ("made-up-tool", "made-up-tool-2")
    with pytest.raises(InputError, match="already has the address"):
        team.edit(second, {"slug": first.slug})
    with pytest.raises(InputError, match="keeps its address"):
        team.edit(first, {"slug": "moved"})


def test_a_retyped_number_no_longer_names_its_file(team):
    review = team.draft(install={"minutes": 3, "source": "abc"})
    assert team.edit(review, {"install.minutes": 4}).content["install"] == {"minutes": 4}
