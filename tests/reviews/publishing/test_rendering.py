"""Stored pages are rendered again when, and only when, what makes them has changed."""

import json

import pytest
from django.db import OperationalError
from django.utils import timezone

from reviews.models import Entry, Job, Listing
from reviews.publishing.verbs import listing, rendering, retraction
from tests.support.cases import write_files
from tests.support.roundups import correct
from tests.support.team import run_jobs, start_up, start_up_after_an_upgrade, step

pytestmark = pytest.mark.database


def test_a_new_site_name_reaches_stored_pages(team, settings, client):
    review = team.published()
    start_up()
    settings.SITE_NAME = "Bench Notes"
    start_up()
    assert "· Bench Notes" in client.get(review.public_url).text.partition("</title>")[0]


@pytest.fixture
def behind(monkeypatch):
    """Starts the site as if it were too large to render more than one page before it serves."""
    monkeypatch.setattr(rendering, "AT_START_SECONDS", -1)
    monkeypatch.setattr(rendering, "AT_START_PAGES", 1)
    monkeypatch.setattr(rendering, "BATCH", 2)
    return lambda: rendering.start_rendering(now=timezone.now())


def outdated():
    return sorted(Listing.objects.filter(body="Old look").values_list("slug", flat=True))


def test_a_small_site_is_rendered_at_its_start_with_no_job(team):
    team.published()
    Listing.objects.update(body="Old look")
    rendering.start_rendering(now=timezone.now())
    assert outdated() == [] and not Job.objects.exists()


def test_a_large_site_serves_its_old_pages_while_one_job_renders_them(team, client, behind):
    for slug in "abcd":
        team.published(slug=slug)
    Listing.objects.update(body="Old look")
    behind()
    behind()
    assert outdated() == ["a", "b", "c"] and "Old look" in client.get("/reviews/a/").text
    Job.objects.update(state=Job.State.FAILED)
    behind()
    run_jobs()
    behind()
    assert outdated() == [] and [job.state for job in Job.objects.all()] == ["done", "failed"]


def test_an_interrupted_job_goes_on_from_its_last_batch(team, behind, monkeypatch):
    for slug in "abcde":
        team.published(slug=slug)
    behind()
    refresh, seen = listing.refresh, []

    def failing_once(document):
        seen.append(document.slug)
        if len(seen) == 4:
            raise OperationalError("the database went away")
        refresh(document)

    monkeypatch.setattr(listing, "refresh", failing_once)
    run_jobs()
    Job.objects.update(state=Job.State.QUEUED)
    run_jobs()
    assert "".join(seen) == "edcb" + "cba"


def test_a_worker_of_the_release_before_renders_nothing(team, behind, monkeypatch):
    team.published(slug="a"), team.published(slug="b")
    Listing.objects.update(body="Old look")
    behind()
    monkeypatch.setattr(rendering, "_SOURCES_AT_START", "other")
    run_jobs()
    assert outdated() == ["a"] and "Restart it" in Job.objects.get().error


@pytest.mark.parametrize("version", [1, 2], ids=["withheld", "retracted"])
def test_what_is_taken_back_while_it_is_rendered_stays_away(team, client, monkeypatch, version):
    review = correct(team, team.published(), {"why": "Second words."})
    render, waiting = listing.render, [version]

    def overtaken(document, history):
        store = render(document, history)
        if waiting:
            why = {"versions": [waiting.pop()], "reason": "It named someone."}
            retraction.withhold(**why, **step(review, team.approver))
        return store

    monkeypatch.setattr(listing, "render", overtaken)
    start_up_after_an_upgrade()
    page = client.get(review.public_url).text
    assert "It named someone." in page and f"Read version {version}" not in page
    assert ("Second words" in page) == (version == 1)


def test_listings_of_the_first_release_are_all_rendered_before_serving(team, client, behind):
    for slug in "abc":
        team.published(slug=slug, category="cli")
    urls = ["/compare/?r=a&r=b", "/api/v1/compare/?r=a&r=b", "/categories/cli/", "/reviews.csv"]
    urls += ["/compare/choose/?r=a", "/reviews/a/v1/", "/reviews/a/receipt.json", "/"]
    rendered = [client.get(url).getvalue() for url in urls]
    Entry.objects.all().delete()
    for row in Listing.objects.all():
        newer = ("subscores", "grade_status", "prelim", "range", "ab")
        summary = {k: v for k, v in json.loads(row.summary_json).items() if k not in newer}
        row.summary_json, row.comparable, row.rendering = json.dumps(summary), "", None
        row.save()
    behind()
    assert [client.get(url).getvalue() for url in urls] == rendered
    found = client.get("/?q=skills").text
    assert all(f"/reviews/{slug}/" in found for slug in "abc") and not Job.objects.exists()


@pytest.mark.parametrize(
    "name",
    [
        "reviews/lab/engine/report.py",
        "reviews/execution/reasons.py",
        "reviews/new_feature/wording.py",
        "scoring/dx/new_standard.toml",
        "rocky/urls.py",
        "templates/new_part.html",
    ],
)
def test_a_release_that_rewords_any_one_file_renders_again(
    team, settings, monkeypatch, tmp_path, name
):
    team.published()
    monkeypatch.setattr(rendering, "files", tmp_path.joinpath)
    settings.TEMPLATE_DIR = tmp_path / "templates"
    write_files(tmp_path, {name: "Old words"})
    start_up()
    write_files(tmp_path, {"reviews/__pycache__/apps.pyc": "Written as Python runs"})
    Listing.objects.update(body="Old")
    start_up()
    assert Listing.objects.get().body == "Old"
    write_files(tmp_path, {name: "New words"})
    start_up()
    assert Listing.objects.get().body != "Old"
