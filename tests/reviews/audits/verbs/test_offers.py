import pytest
from django.utils import timezone

from reviews.audits.verbs import offers, starting
from reviews.evidence import snapshots
from reviews.publishing import blobs
from reviews.publishing.errors import Clash, Refused
from reviews.tool_reviews.verbs import editing
from tests.support.audits import WORKS
from tests.support.projects import make_project

# The proxy refuses this host, so nothing leaves the sandbox.
CALLS_HOME = make_project(
    "python3 -c \"import urllib.request as r; r.urlopen('http://telemetry.invalid/')\" || true"
)


def audit_of(lab, review):
    audit = starting.audit_review(review_id=review.pk, actor=lab.team.editor, now=timezone.now())
    return lab.worked(audit)


def test_each_measurement_enters_the_review_only_when_confirmed(lab, sandbox, desk, editor):
    repository = lab.forge.create()
    commit = repository.commit(CALLS_HOME)
    repository.commit({"README.md": "Gone"})
    review = lab.team.draft(repo=lab.forge.url(), commit=commit)
    before = lab.team.copy(review).content
    audit = lab.run(audit_of(lab, review))
    assert (audit.commit, audit_of(lab, review)) == (commit, audit)
    assert lab.team.copy(review).content == before
    assert (
        "Asked for telemetry.invalid" in desk.get(f"/desk/reviews/{review.pk}/measurements/").text
    )

    def confirm(key, was):
        asked = {"review_id": review.pk, "run_id": audit.run_id, "key": key, "was": was}
        offers.confirm_offer(**asked, actor=editor, now=timezone.now())

    with pytest.raises(Clash):
        confirm("runs", None)
    for offer in offers.offers(audit, before):
        confirm(offer.key, offer.change.was)
    content = lab.team.copy(review).content
    assert [(run["passed"], run["commit"]) for run in content["runs"]] == [(True, commit)] * 5
    assert content["docs"] == before["docs"]
    assert [finding["commit"] for finding in content["safety"]["findings"]] == [commit]
    assert "install" not in content
    assert all(offer.taken for offer in offers.offers(audit, content))

    lab.team.edit(review, {"commit": "b" * 40})
    with pytest.raises(Refused, match="commit has changed"):
        confirm("runs", content["runs"])


def test_an_uploaded_snapshot_is_audited_as_stored(lab, tmp_path, django_assert_num_queries):
    (folder := tmp_path / "upload").mkdir()
    for name, text in WORKS.items():
        (folder / name).write_text(text)
    with snapshots.open_snapshot(str(folder)) as taken:
        pin = {"sha256": taken.content_hash, "files": taken.files, "size": taken.size}
    pin |= {"archive": blobs.put_tree(folder), "taken": "2026-01-02"}
    review = editing.add_review({"slug": "up", "snapshot": pin}, actor=None, now=timezone.now())
    audit = lab.run(audit_of(lab, review))
    assert (audit.archive, audit.commit, audit.url) == (pin["archive"], pin["sha256"], "")
    with django_assert_num_queries(1):
        found = offers.audit_of(review.pk, {"snapshot": pin})
        assert (found, list(offers.offers(found, {}))) == (audit, [])


def test_a_review_with_no_commit_is_told_what_to_do(lab):
    with pytest.raises(Refused, match="Pin a snapshot first"):
        audit_of(lab, lab.team.draft())
