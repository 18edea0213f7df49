"""An import checks the whole tree, and then loads one review at a time while editors work."""

import pytest
from django.utils import timezone

from reviews import models as m
from reviews.publishing.verbs import listing, retraction
from reviews.tool_reviews.content.tree import ResultsTree
from reviews.tool_reviews.verbs import trees
from reviews.tool_reviews.verbs.loading import UPDATE_NOTE
from scoring.formats import InputError
from scoring.models import WeightSet
from tests.support import roundups
from tests.support.cases import write_files
from tests.support.team import step

pytestmark = [pytest.mark.django_db, pytest.mark.database]

NOW = timezone.now()
AB = {"with": [2], "without": [1]}


@pytest.fixture
def load(tmp_path):
    """Imports a review for each letter. `meanwhile` is called once all of them are checked."""

    def load(slugs, why="It holds.", meanwhile=lambda: None, claims=("c1", "c2"), **files):
        for slug in slugs:
            files[f"results/{slug}.json"] = {"slug": slug, "category": "cli", "ab": AB}
            files[f"data/claims/{slug}.json"] = {"claims": [{"id": c, "text": c} for c in claims]}
        files["data/verdicts.json"] = {slug: {"verdict": "REAL", "why": why} for slug in slugs}
        return trees.import_tree(
            source=ResultsTree(write_files(tmp_path, files)),
            publish=True,
            now=NOW,
            progress=lambda line: line.startswith("Loading") and meanwhile(),
        )

    return load


def test_a_bad_file_for_the_last_review_loads_nothing(load):
    with pytest.raises(InputError, match=r"data/claims/z\.json"):
        load("ab", **{"results/z.json": {"slug": "z"}, "data/claims/z.json": {"claims": 3}})
    assert not m.Document.objects.exists() and not m.Event.objects.exists()


def test_a_clash_with_the_desk_in_the_last_review_loads_nothing(load, team):
    load("c")
    team.edit(m.Review.objects.get(), {"why": "Mine."})
    weights = {"data/scorecard-weights.json": {"categories": {"cli": {"docs": 3}}}}
    with pytest.raises(InputError, match="c: why has unpublished edits"):
        load("abc", "New.", **weights)
    assert m.Review.objects.count() == 1 and not WeightSet.objects.filter(version=1)


@pytest.mark.parametrize("is_update", [False, True])
def test_one_that_was_interrupted_finishes_when_run_again(load, monkeypatch, client, is_update):
    if is_update:
        load("abc")
    render_next = listing.render_next

    def stop_at_b(document, publication):
        if document.slug == "b":
            raise KeyboardInterrupt
        return render_next(document, publication)

    monkeypatch.setattr(listing, "render_next", stop_at_b)
    with pytest.raises(KeyboardInterrupt):
        load("abc", "New.")
    monkeypatch.undo()
    assert "New." in client.get("/reviews/a/").text
    assert "New." not in client.get("/reviews/b/").text

    report = load("abc", "New.")
    assert report.published == ["b", "c"] and not report.held_back
    for review in m.Review.objects.all():
        assert "New." in client.get(review.public_url).text
        assert review.publications.count() == (2 if is_update else 1)


def test_an_edit_made_after_an_interruption_is_not_published(load, monkeypatch, team):
    def stop(document, publication):
        raise KeyboardInterrupt

    monkeypatch.setattr(listing, "render_next", stop)
    with pytest.raises(KeyboardInterrupt):
        load("a")
    monkeypatch.undo()
    team.edit(m.Review.objects.get(), {"summary": "Unapproved."})
    assert "edits from the desk" in load("a").held_back["a"]
    assert not m.Publication.objects.exists()


def test_a_save_while_its_page_is_rendered_is_not_published(load, monkeypatch, team):
    render_next = listing.render_next

    def overtaken(document, publication):
        team.edit(document, {"summary": "Unapproved."})
        return render_next(document, publication)

    monkeypatch.setattr(listing, "render_next", overtaken)
    assert list(load("a").held_back) == ["a"]
    assert not m.Publication.objects.exists()


def test_a_save_during_it_is_kept_and_is_not_published(load, team):
    load("ab")
    review = m.Review.objects.get(slug="a")
    report = load("ab", "New.", lambda: team.edit(review, {"summary": "Unapproved."}))
    assert (report.updated, report.published) == (["a", "b"], ["b"])
    content = team.copy(review).content
    assert (content["summary"], content["why"]) == ("Unapproved.", "New.")
    assert review.publications.count() == 1


def test_a_retraction_during_it_stands(load, team, client):
    load("a")
    taking_back = step(m.Review.objects.get(), team.approver)
    report = load("a", "New.", lambda: retraction.retract(note="Wrong.", **taking_back))
    assert "retracted here" in report.held_back["a"]
    assert client.get("/api/v1/reviews/a/").status_code == 410


@pytest.mark.parametrize(
    ("meanwhile", "slug"),
    [
        (lambda team: team.edit(m.Review.objects.get(), {"why": "Mine."}), "a"),
        (lambda team: team.draft(slug="b", why="Mine."), "b"),
    ],
)
def test_a_review_that_an_editor_reaches_first_is_left_alone(load, team, meanwhile, slug):
    load("a")
    report = load("abc", "New.", lambda: meanwhile(team))
    assert list(report.held_back) == [slug] and "unpublished edits" in report.held_back[slug]
    assert sorted([*report.published, slug]) == ["a", "b", "c"]
    assert team.copy(m.Review.objects.get(slug=slug)).content["why"] == "Mine."


def test_weights_that_change_during_the_check_load_nothing(load):
    with pytest.raises(InputError, match="weights changed during the import"):
        load("ab", meanwhile=lambda: WeightSet.objects.create(version=7))
    assert not m.Review.objects.exists()


def test_it_voids_a_submission_and_reaches_the_roundups_of_what_it_updates(load, team, client):
    load("ab")
    roundup = team.publish(roundups.draft(team))
    review = m.Review.objects.get(slug="b")
    team.edit(review, {"change": UPDATE_NOTE})
    team.submit(review)
    assert load("ab", "New.").published == ["a", "b"]
    assert review.events.filter(verb="voided the submission").count() == 1
    assert "has since been updated" in client.get(roundup.public_url).text
    assert roundup.public_url in client.get("/reviews/a/").text
