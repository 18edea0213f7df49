from datetime import timedelta

import pytest
from django.utils import timezone

from reviews.audits.engine.plan import Plan
from reviews.audits.verbs import planning, running, starting
from reviews.audits.verbs.working_copy import WorkingAudit
from reviews.models import AuditRun, Job, Journey
from reviews.publishing import blobs
from reviews.publishing.errors import Refused
from reviews.publishing.verbs import deletion, jobs, upkeep
from reviews.publishing.verbs.attempts import Attempt
from scoring.formats.errors import InputError
from tests.support.audits import WORKS
from tests.support.projects import make_project, readme
from tests.support.team import run_jobs, signed_in
from tests.support.text import words

pytestmark = pytest.mark.slow


def commands(audit):
    return [step["command"] for step in audit.plan["steps"]]


def verdict(audit):
    return WorkingAudit(audit).outcome.result.verdict


def test_starting_plans_and_runs_nothing_and_a_double_click_starts_one(lab):
    audit = lab.planned()
    assert (audit.slug, commands(audit)) == ("acme-tool", ["make run", "make test"])
    assert not AuditRun.objects.exists()
    assert lab.planned(None).pk == audit.pk


def test_a_host_that_is_not_allowed_is_refused(lab, editor):
    with pytest.raises(InputError, match="not among the allowed hosts"):
        starting.start_audit(url="https://127.0.0.1:1/a/b", actor=editor, now=timezone.now())


def test_a_missing_repository_fails_its_job_and_cannot_be_run(lab):
    audit = lab.planned(None)
    assert audit.jobs.get().state == "failed"
    with pytest.raises(Refused, match="no plan yet"):
        lab.run(audit)


def test_a_pinned_journey_is_repeated_until_its_quotes_are_gone(lab, sandbox):
    repository = lab.forge.create()
    repository.commit(WORKS)
    audit = lab.planned(None)
    extra = {"phase": "test", "command": "echo extra"}
    planning.add_step(values=extra, **lab.step(audit))
    lab.run(audit)
    assert Journey.objects.get().edited

    repository.commit(make_project("exit 1"))
    broken = lab.audited(None)
    assert commands(broken) == ["make run", "make test", "echo extra"]
    assert verdict(broken) == "FAIL"
    assert "pinned journey" in broken.run.plan_note and "editor changed" in broken.run.plan_note
    assert Journey.objects.get().commit == audit.commit

    newest = repository.commit({"README.md": readme(tests="make test")})
    starting.fetch_again(**lab.step(broken))
    moved = lab.worked(broken)
    assert (moved.commit, moved.run) == (newest, None)
    assert moved.plan_note == "Replanned: README.md no longer says “make run”."
    assert "echo extra" not in commands(moved)


def test_an_unverified_run_pins_nothing_and_an_edited_plan_survives_a_newer_commit(lab):
    repository = lab.forge.create()
    repository.commit(WORKS)
    audit = lab.audited(None)
    assert verdict(audit) == "UNVERIFIED" and not Journey.objects.exists()
    planning.add_step(values={"phase": "test", "command": "true"}, **lab.step(audit))
    repository.commit({"NEWS": "More"})
    starting.fetch_again(**lab.step(audit))
    assert commands(lab.worked(audit))[-1] == "true"


def test_output_shows_while_it_runs_and_cancelling_stops_it(lab, sandbox, editor, monkeypatch):
    audit = lab.planned(make_project("echo under way; sleep 300"))
    running.start_run(**lab.step(audit))
    running.start_run(**lab.step(audit))
    run, report = AuditRun.objects.get(), Attempt.report
    assert run.job.queue == "audits"

    def cancel_on_seeing_output(attempt, progress):
        if any("under way\n" in step["output"] for step in AuditRun.objects.get().live):
            jobs.cancel_job(job_id=run.job_id, actor=editor, now=timezone.now())
        report(attempt, progress)

    monkeypatch.setattr(Attempt, "report", cancel_on_seeing_output)
    assert lab.worked(audit).run is None
    assert Job.objects.get(pk=run.job_id).state == "cancelled"
    assert AuditRun.objects.get().live[0]["status"] == "running"
    page = words(signed_in(editor).get(f"{audit.get_absolute_url()}report/"))
    assert "Stopped" in page and "Running" not in page


def test_retrying_an_old_run_does_not_replace_a_newer_one(lab, editor):
    audit = lab.planned()
    running.start_run(**lab.step(audit))
    old = AuditRun.objects.get()
    jobs.cancel_job(job_id=old.job_id, actor=editor, now=timezone.now())
    newer = lab.run(audit).run
    jobs.retry_job(job_id=old.job_id, actor=editor, now=timezone.now())
    assert lab.worked(audit).run == newer
    assert AuditRun.objects.get(pk=old.pk).finished_at


def test_a_new_run_voids_an_approval(lab):
    audit = lab.audited()
    lab.team.approve(audit)
    assert lab.run(audit).state == "draft"


def test_passing_ci_on_the_commit_settles_the_build_gate(lab, stand_in, settings):
    settings.GITHUB_URL = f"https://{lab.forge.host}"
    audit = lab.planned()
    stand_in.add_repository(commit=audit.commit).add_check("tests")
    gate = WorkingAudit(lab.run(audit)).outcome.record.gates["build"]
    assert (gate.outcome, gate.evidence) == ("pass", "ci_observed")


def test_calibration_flags_drift_and_changes_no_report(lab, sandbox, monkeypatch):
    audit = lab.published()
    running.set_calibrated(calibrated=True, **lab.step(audit))
    frozen = WorkingAudit(audit).frozen.sha256
    assert running.series(audit.runs.all()).stability.status == "not_measured"

    def night(number):
        for _ in range(2):
            upkeep.start_nightly_jobs(now=timezone.now() + timedelta(days=number))
        run_jobs()
        stability = running.series(audit.runs.all()).stability
        return stability.status, stability.runs

    assert night(1) == ("stable", 2)
    monkeypatch.setenv("ROCKY_DX_BUBBLEWRAP", "no-such-bubblewrap")
    assert night(2) == ("drift", 3)
    after = lab.worked(audit)
    assert (after.state, WorkingAudit(after).frozen.sha256) == ("settled", frozen)
    assert Plan.model_validate(audit.runs.first().plan) == WorkingAudit(after).plan


def test_a_run_on_the_desk_has_the_history_and_its_files_go_with_the_audit(lab, sandbox):
    repository = lab.forge.create()
    repository.commit(make_project("@git describe --tags; git remote get-url origin"))
    repository.git("tag", "v1.2")
    audit = lab.audited(None)
    assert audit.run.outcome["steps"][0]["output"].endswith(f"v1.2\n{lab.forge.url()}\n")
    deletion.delete(document_id=audit.pk, actor=lab.team.editor, now=timezone.now())
    assert not blobs.exists(audit.history)


def test_a_files_url_is_audited_at_its_branch(lab, editor):
    commit = lab.forge.create().commit(WORKS)
    url = f"{lab.forge.url()}/blob/main/README.md"
    audit = lab.worked(starting.start_audit(url=url, actor=editor, now=timezone.now()))
    assert (audit.ref, audit.commit) == ("refs/heads/main", commit)
