import re

import pytest
from django.utils import timezone

from reviews.audits.engine.checklists import CHECKLISTS
from reviews.audits.engine.gates import TIMED
from reviews.audits.pages.article import AuditArticle
from reviews.audits.verbs import editing, repositories, starting
from reviews.models import AuditListing, BoardEntry
from reviews.publishing.content.outline import Change
from reviews.publishing.errors import Refused
from reviews.publishing.verbs import retraction
from scoring.dx.judge import judge
from scoring.dx.record import Record
from scoring.formats import InputError
from tests.support.projects import make_project
from tests.support.team import CORRECTION, start_up_after_an_upgrade, step

pytestmark = pytest.mark.database

ROUTES = [
    "/",
    "/board/",
    "/audits/",
    "/audits/acme-tool/",
    "/audits/acme-tool/v1/",
    "/audits/acme-tool/v2/",
    "/audits/acme-secret/",
    "/audits/acme-secret/v1/",
    "/api/v1/board/",
    "/api/v1/audits/",
    "/api/v1/audits/acme-tool/",
    "/api/v1/audits/acme-secret/",
    "/api/v1/audit-drafts/",
    "/api/v1/audit-drafts/acme-secret/",
]


def watch(lab, *names):
    for name in names:
        if not (lab.forge.root / name).exists():
            lab.forge.create(name).commit({"README.md": "Soon"})
        repositories.join_board(
            url=lab.forge.url(name), actor=lab.team.approver, now=timezone.now()
        )


def test_no_draft_or_unapproved_run_reaches_a_reader(lab, client):
    audit = lab.published()
    watch(lab, "acme/tool")
    before = [client.get(route).text for route in ROUTES]
    editing.add_finding(finding={"severity": "P0", "title": "Unapproved"}, **lab.step(audit))
    editing.edit_audit(changes=[Change("change", None, CORRECTION)], **lab.step(audit))
    lab.team.approve(lab.run(audit))
    lab.team.approve(lab.audited(name="acme/secret"))
    assert [client.get(route).text for route in ROUTES] == before
    assert "acme/tool" in before[1]


def test_a_correction_keeps_the_old_version_and_a_retraction_leaves_a_notice(lab, client, approver):
    audit = lab.published()
    watch(lab, "acme/tool")
    finding = {"severity": "P2", "title": "<b>Slow</b>", "detail": "See `<i>`."}
    editing.add_finding(finding=finding, **lab.step(audit))
    editing.edit_audit(changes=[Change("change", None, CORRECTION)], **lab.step(audit))
    assert "change" not in lab.team.publish(audit).fields
    live, old = client.get("/audits/acme-tool/").text, client.get("/audits/acme-tool/v1/").text
    assert "&lt;b&gt;Slow" in live and "<code>&lt;i&gt;</code>" in live
    assert CORRECTION["note"] in live
    assert "Slow" not in old and "has since been replaced" in old
    AuditListing.objects.update(body="From an older release")
    start_up_after_an_upgrade()
    assert client.get("/audits/acme-tool/").text == live

    retraction.retract(note="Wrong repository.", **step(audit, approver))
    assert "Wrong repository." in client.get("/audits/acme-tool/").text
    assert client.get("/api/v1/audits/acme-tool/").status_code == 410
    assert client.get("/api/v1/audits/").json()["results"] == []
    assert client.get("/api/v1/board/").json()["watched"][0]["audit"] is None


def test_an_audit_is_in_search_the_feed_and_the_sitemap_and_shows_its_changes(lab, client):
    audit = lab.published()
    editing.add_finding(finding={"severity": "P2", "title": "A wombat"}, **lab.step(audit))
    editing.edit_audit(changes=[Change("change", None, CORRECTION)], **lab.step(audit))
    assert audit.public_url not in client.get("/?q=wombat").text
    lab.team.publish(audit)
    for url in ("/?q=wombat", "/feed.xml", "/sitemap-audits.xml"):
        assert audit.public_url in client.get(url).text
    assert client.get("/api/v1/scores/?q=wombat").json()["results"] == []
    assert "A wombat" in client.get(f"{audit.public_url}v2/changes/").text.partition("<ins>")[2]


def test_unverified_has_no_number_or_band(lab, client):
    lab.published()
    watch(lab, "acme/tool")
    for route in ("/audits/acme-tool/", "/board/", "/audits/"):
        text = client.get(route).text
        assert "UNVERIFIED" in text and "no sandbox was available" in text.lower()
        assert not re.search(r"/100|<b>\d+</b>|\b(Poor|Fair|Good)\b", text)
    data = client.get("/api/v1/audits/acme-tool/").json()
    result = data["revision"]["result"]
    assert [data["score"], data["band"], result["score"], result["band"]] == [None] * 4


def test_the_board_keeps_its_order_and_counts_its_own_data(lab, sandbox, client, monkeypatch):
    lab.published(make_project("exit 1"), "z/fails")
    monkeypatch.setenv("ROCKY_DX_BUBBLEWRAP", "no-such-bubblewrap")
    lab.published(name="a/unseen")
    lab.published(name="n/unwatched")
    watch(lab, "z/fails", "a/unseen", "m/leaves", "b/waits")
    leaves = BoardEntry.objects.get(repository__endswith="leaves")
    repositories.leave_board(
        entry_id=leaves.pk, reason="It is archived.", actor=lab.team.approver, now=timezone.now()
    )

    data = client.get("/api/v1/board/").json()
    names = [row["repository"].partition("/")[2] for row in data["watched"]]
    assert names == ["z/fails", "a/unseen", "b/waits"]
    assert data["watched"][0]["audit"]["verdict"] == "FAIL"
    assert (data["audited"], data["numbered"]) == (2, 1)
    assert data["unnumbered"] == {"no sandbox was available": 1}
    assert [row["reason"] for row in data["left"]] == ["It is archived."]
    page = client.get("/board/").text
    assert "1 of 2 audits gave a number" in page and "It is archived." in page
    assert "<form" not in page
    assert client.get("/board/?sort=best").text == page
    assert client.get("/api/v1/board/?ordering=-score").json() == data
    assert "z/fails" not in client.get("/?sort=best").text + client.get("/api/v1/scores/").text
    assert "hosts" not in client.get("/api/v1/audits/z-fails/").text


def test_the_board_takes_two_queries_however_long(lab, client, django_assert_num_queries):
    for name in ("a/one", "a/two"):
        lab.published(name=name)
        watch(lab, name)
        with django_assert_num_queries(2):
            assert name in client.get("/board/").text


def test_the_method_page_lists_every_check(client, db):
    text = client.get("/method/audits/").text.replace("&#x27;", "'")
    assert all(item.title in text for items in CHECKLISTS.values() for item in items)
    assert "devex-skills" in text


def test_the_board_shows_the_default_branch_whatever_was_published_last(lab, client, editor):
    def published(ref=""):
        audit = starting.start_audit(url=lab.forge.url(), ref=ref, actor=editor, now=timezone.now())
        return lab.team.publish(lab.run(lab.worked(audit)))

    def shown():
        return client.get("/api/v1/board/").json()["watched"][0]["audit"]

    repository = lab.forge.create()
    repository.commit(make_project("true"))
    repository.git("tag", "v1.0")
    tip = repository.commit({"NEWS": "More"})
    watch(lab, "acme/tool")
    tagged = published("v1.0")
    assert shown()["ref"] == "refs/tags/v1.0"
    assert "Tag v1.0" in client.get("/board/").text

    published()
    editing.add_finding(finding={"severity": "P2", "title": "Slow"}, **lab.step(tagged))
    editing.edit_audit(changes=[Change("change", None, CORRECTION)], **lab.step(tagged))
    lab.team.publish(tagged)
    assert (shown()["commit"], shown()["ref"]) == (tip, None)


def test_a_mistyped_repository_stays_off_the_board_and_an_unaudited_one_can_go(lab, client):
    by = {"actor": lab.team.approver, "now": timezone.now()}
    with pytest.raises(InputError, match="no public repository"):
        repositories.join_board(url=lab.forge.url("acme/typo"), **by)
    lab.audited()
    watch(lab, "acme/tool", "acme/mistake")
    audited, mistake = BoardEntry.objects.all()
    for _ in range(2):
        repositories.delete_from_board(entry_id=mistake.pk, **by)
    with pytest.raises(Refused, match="only with a public reason"):
        repositories.delete_from_board(entry_id=audited.pk, **by)
    page = client.get("/board/").text
    assert "acme/tool" in page and "mistake" not in page and "typo" not in page


def test_why_it_is_not_world_class_is_said_in_words(lab):
    frozen = editing.WorkingAudit.get(lab.audited().pk).frozen.data
    record = Record.read(
        {
            "version": 1,
            "areas": {key: {"score": 90, "evidence": "observed"} for key in CHECKLISTS},
            "gates": {
                key: {"outcome": "pass", "evidence": "observed", "seconds": 1} for key in TIMED
            },
        },
        name="record",
    )
    [note] = AuditArticle(frozen | {"result": judge(record).data()}).band_notes
    assert "Drift between SDK and API" in note and "_" not in note
