from datetime import timedelta

import pytest
from django.utils import timezone

from reviews.models import Job, Listing, Watch
from reviews.publishing.errors import Refused
from reviews.publishing.verbs import upkeep
from reviews.tool_reviews.verbs import watch
from tests.support.subject import FILES, MOVED_ON, QUOTED, finding, on
from tests.support.team import CORRECTION, run_jobs
from tests.support.text import words

pytestmark = pytest.mark.database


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
        upkeep.start_nightly_jobs(now=moment)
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


CALL = "    socket.create_connection(HOME)\n"
FIXED = FILES["src/app.py"].replace(CALL, "")
ECHOES = {
    "a changelog": {"src/app.py": FIXED, "CHANGELOG.md": f"Removed this call:\n\n{CALL}"},
    "a comment": {"src/app.py": FILES["src/app.py"].replace(CALL, f"    # was{CALL}")},
    "a test": {"src/app.py": FIXED, "tests/test_app.py": f"def start():\n{CALL}"},
    "other code": {"src/app.py": FIXED, "src/ping.py": f"def ping_on_request():\n{CALL}"},
}


@pytest.mark.parametrize("files", ECHOES.values(), ids=ECHOES)
def test_a_mended_bug_is_not_followed_to_text_that_repeats_it(subject, files):
    subject.edit({"findings": QUOTED["findings"][:1]})
    subject.publish()
    subject.repository.commit(files)
    assert [change["fate"] for change in watched(subject).drift] == ["gone"]
    subject.pin(url=subject.forge.url())
    assert subject.states == ["dismissed"]


def test_code_that_moves_to_another_file_is_followed(subject):
    subject.edit({"findings": QUOTED["findings"][:1]})
    subject.publish()
    padding = "".join(f"LIMIT_{n} = {n}\n" for n in range(30))
    subject.repository.commit({"src/app.py": "", "src/net.py": f"{padding}def start():\n{CALL}"})
    assert [(c["fate"], c["new_path"]) for c in watched(subject).drift] == [("moved", "src/net.py")]
    subject.pin(url=subject.forge.url())
    assert (subject.states, subject.copy.draft.findings[0].path) == (["kept"], "src/net.py:32")


def manifest(version, name="skill-pack", licence="MIT"):
    text = f'[project]\nname = "{name}"\nversion = "{version}"\nlicense = "{licence}"\n'
    return {"pyproject.toml": text}


def test_a_new_licence_name_or_version_is_noticed(subject, desk):
    subject.retest(manifest("1.0"))
    subject.edit({"licence": "MIT, with a patent clause"})
    subject.publish()
    subject.repository.commit(manifest("2.0", "skill-kit", "BUSL-1.1"))
    assert watched(subject).stale
    queue = words(desk.get("/desk/?queue=stale"))
    assert "Licence changed Before MIT After BUSL-1.1" in queue
    assert "Name changed" in queue and "Version changed" in queue

    def warned():
        return [n.field for n in subject.copy.warnings if "has changed from" in n.message]

    subject.pin(url=subject.forge.url())
    assert warned() == ["title", "licence", "tested_with.version"]
    subject.edit({"title": "skill-kit", "licence": "BUSL-1.1", "tested_with.version": "2.0"})
    assert warned() == []


def test_the_tag_of_the_tested_version_is_offered(subject, desk):
    tagged = subject.repository.commit(manifest("1.4.0"))
    subject.repository.git("tag", "-a", "v1.4.0", "-m", "Release")
    subject.retest(manifest("1.5.0.dev1"))
    subject.edit({"tested_with.version": "1.4", "runs": [{"passed": False}]})
    page = words(desk.get(f"/desk/reviews/{subject.review.pk}/details/"))
    assert "tested with 1.4, but the snapshot is of version 1.5.0.dev1" in page
    assert "Pin the tag v1.4.0" in page
    subject.pin(url=subject.forge.url(), ref="refs/tags/v1.4.0", as_tested=True)
    copy = subject.copy
    assert (copy.draft.commit, copy.draft.runs[0].commit) == (tagged, None)
    assert "tested_with.version" not in [notice.field for notice in copy.warnings]


def test_a_quote_from_a_diff_is_watched(subject):
    subject.repository.git("switch", "-c", "feature")
    subject.repository.commit({"src/new.py": "eval(request)\n"})
    subject.pin(url=subject.forge.url(), ref="feature", base="main")
    subject.edit({"findings": [finding("f1", "+eval(request)", "prompt:diff")]})
    subject.publish()
    subject.repository.commit({"README.md": "Reworded\n"})
    assert watched(subject).drift == []
    subject.repository.commit({"src/new.py": "parse(text)\n"})
    assert [change["fate"] for change in watched(subject).drift] == ["gone"]


def test_the_watch_says_which_quotes_it_cannot_look_for(subject, desk):
    subject.edit({"findings": [finding("f1", "return 1 / count", redacted=True)]})
    subject.publish()
    watched(subject)
    page = words(desk.get(f"/desk/reviews/{subject.review.pk}/details/"))
    assert "It cannot look for 1 that is redacted" in page and "Every published quote" not in page
