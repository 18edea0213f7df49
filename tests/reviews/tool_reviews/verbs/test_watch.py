from datetime import timedelta

import pytest
from django.utils import timezone

from reviews.models import Job, Listing, Watch
from reviews.publishing.errors import Refused
from reviews.publishing.verbs import jobs
from reviews.tool_reviews.verbs import watch
from tests.support.subject import MOVED_ON, QUOTED, on
from tests.support.team import CORRECTION, run_jobs
from tests.support.text import words


def watched(subject):
    watch.request_watch(**on(subject.review, subject.team.editor))
    run_jobs()
    return Watch.objects.get()


def test_the_watch_reports_what_changed_follows_a_rename_and_publishes_nothing(subject, desk):
    subject.edit(QUOTED)
    subject.publish()
    assert (watched(subject).stale, watched(subject).drift) == (False, [])
    before = list(Listing.objects.values())
    subject.repository.commit(MOVED_ON)
    assert [(c["title"], c["fate"], c["new_path"], c["after"]) for c in watched(subject).drift] == [
        ("Ships 817 skills", "reworded", "README.md", "It ships 790 ready-made skills."),
        ("Defect f1", "gone", "src/app.py", ""),
        ("Defect f2", "moved", "src/loop.py", "while True: retry()"),
    ]
    queue = words(desk.get("/desk/?queue=stale"))
    assert "Before It ships 817 ready-made skills. After It ships 790" in queue
    assert (list(Listing.objects.values()), subject.copy.review.state) == (before, "settled")
    subject.edit({"change": CORRECTION})
    subject.publish()
    assert Watch.objects.get().stale


def test_a_retest_carries_over_what_verifies_and_dates_the_old_measurements(subject):
    subject.edit(QUOTED)
    subject.publish()
    with pytest.raises(Refused, match="No newer commit"):
        watch.start_retest(**on(subject.review, subject.team.editor))
    newest = subject.repository.commit(MOVED_ON)
    watched(subject)
    watch.start_retest(**on(subject.review, subject.team.editor))
    run_jobs()
    work = subject.copy.draft
    assert (work.commit, work.runs[0].commit, work.docs.commit) == (newest, *[subject.commit] * 2)
    assert (subject.states, work.findings[1].path) == (["dismissed", "kept"], "src/loop.py:2")
    assert [notice.field for notice in subject.copy.blockers] == ["change", "claims.c1"]


def test_each_day_watches_each_published_review_of_a_url_once(subject):
    subject.publish()
    subject.team.published()
    now = timezone.now()
    for moment in (now, now, now + timedelta(days=1)):
        jobs.start_nightly_jobs(now=moment)
        run_jobs()
    done = Job.objects.filter(kind="watch", state="done", document__isnull=False)
    assert list(done.values_list("document", flat=True)) == [subject.review.pk] * 2


def test_the_maintainers_reply_is_published_through_approval(team, client):
    review = team.published()
    reply = {"told": "2026-12-01", "reply": "Mended in *1.5*."}
    team.edit(review, {"maintainer": reply, "change": {"kind": "update", "note": "Adds a reply."}})
    assert "Mended in" not in client.get(review.public_url).text
    page = client.get(team.publish(review).public_url).text
    assert "Mended in <em>1.5</em>." in page and "Told on 2026-12-01" in page
