import pytest
from django.utils import timezone

from reviews.audits.verbs import offers, starting
from reviews.evidence import snapshots
from reviews.publishing import blobs
from reviews.publishing.errors import Clash, Refused
from reviews.tool_reviews.verbs import editing
from tests.support.audits import WORKS
from tests.support.projects import make_project, python_project
from tests.support.subject import on
from tests.support.team import CORRECTION
from tests.support.text import words

pytestmark = pytest.mark.database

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
    # The review lists a typed fault, so an audit that found none has nothing to record.
    assert [offer.key for offer in offers.offers(audit, content) if not offer.taken] == ["docs"]
    page = words(desk.get(f"/desk/reviews/{review.pk}/measurements/"))
    assert (page.count("Recorded"), page.count("Nothing to record")) == (2, 1)

    lab.team.edit(review, {"commit": "b" * 40})
    with pytest.raises(Refused, match="commit has changed"):
        confirm("runs", content["runs"])


def confirm_all(lab, review):
    """Audit the review's commit, and confirm each offer. Returns their keys."""
    audit = lab.run(audit_of(lab, review))
    found = list(offers.offers(audit, lab.team.copy(review).content))
    for offer in found:
        asked = {"run_id": audit.run_id, "key": offer.key, "was": offer.change.was}
        offers.confirm_offer(**asked, **on(review, lab.team.editor))
    return [offer.key for offer in found]


def test_a_retest_drops_the_faults_that_its_audit_no_longer_finds(lab, sandbox):
    repository = lab.forge.create()
    calls = "python3 -c \"import urllib.request as r; r.urlopen('http://{}.invalid/')\" || true"
    first = repository.commit(make_project(f"{calls.format('a')}; {calls.format('b')}", "false"))
    review = lab.team.draft(repo=lab.forge.url(), commit=first, docs=None)
    confirm_all(lab, review)
    draft = lab.team.copy(review).draft
    assert "make test" in draft.docs.wrong_instructions[0]
    assert [finding.ran for finding in draft.safety.findings] == ["make run"] * 2

    second = repository.commit(make_project(calls.format("b")))
    lab.team.edit(review, {"commit": second})
    confirm_all(lab, review)
    draft = lab.team.copy(review).draft
    assert (draft.docs.wrong_instructions, draft.docs.commit) == ((), second)
    assert draft.docs.ran == "make run\nmake test"
    [finding] = draft.safety.findings
    assert "b.invalid" in finding.note and finding.commit == second

    # An audit's finding in other words is the editor's own.
    stored = lab.team.copy(review).content["safety"]["findings"][0]
    reworded = stored | {"note": finding.note.replace("b.invalid", "c.invalid")}
    [typed] = lab.team.edit(review, {"safety.findings": [reworded]}).content["safety"]["findings"]
    assert typed.keys() == {"kind", "note"}


def test_a_review_names_an_audits_commands_and_keeps_them_beside_a_typed_fix(lab, sandbox, client):
    commit = lab.forge.create().commit(python_project())
    review = lab.team.draft(repo=lab.forge.url(), commit=commit)
    confirm_all(lab, review)
    install = lab.team.copy(review).draft.install
    assert "pip install" in install.ran
    lab.team.edit(review, {"install.manual_fixes": ["Set PATH"]})
    lab.team.edit(review, {"install.undeclared_accounts": ["A key"]})
    page = words(client.get(lab.team.publish(review).public_url))
    credit = "From an audit that Rocky ran: "
    assert f"{credit}{' '.join(install.ran.split())}. An editor recorded what an audit" in page
    assert f"{credit}greet Ada." in page

    retimed = lab.team.edit(review, {"install.minutes": 9, "change": CORRECTION})
    assert retimed.content["install"].keys().isdisjoint({"origin", "ran", "commit"})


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
