"""Running an audit's plan in the sandbox: when asked, and nightly for the calibration set."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from reviews.audits.engine import auditor
from reviews.audits.engine.github import CiEvidence, GitHub
from reviews.audits.engine.outcome import StepResult
from reviews.audits.engine.plan import Plan
from reviews.audits.verbs import planning
from reviews.audits.verbs.access import is_busy, locked_audit, require_no_other_job
from reviews.audits.verbs.repositories import on_github
from reviews.execution.progress import KEPT_CHARACTERS, Progress
from reviews.execution.sandbox.settings import Settings
from reviews.models import Audit, AuditRun, Job, Role, User
from reviews.publishing import blobs
from reviews.publishing.errors import Refused
from reviews.publishing.verbs import jobs
from reviews.publishing.verbs.attempts import Attempt
from reviews.publishing.verbs.common import content_changed, log, require
from scoring.dx.judge import Result
from scoring.dx.stability import RunResult, Stability, stability

REPEATS = 5
SERIES_LENGTH = 30


def start_run(*, audit_id: int, actor: User, now: datetime) -> None:
    """Run the plan as it stands. While a job is under way, this does nothing."""
    with locked_audit(audit_id, actor) as audit:
        if audit.plan is None:
            raise Refused("There is no plan yet. It comes once the files are fetched.")
        if is_busy(audit):
            return
        require_no_other_job(actor)
        job = jobs.enqueue("audit", {}, document=audit, actor=actor, now=now)
        audit.runs.create(job=job, plan_note=planning.describe(audit), **_subject(audit))
        log(audit, "started a run", actor=actor, now=now)


def run_audit(attempt: Attempt) -> None:
    run = AuditRun.objects.select_related("audit").get(job=attempt.job)
    plan = Plan.model_validate(run.plan)
    listener = Progress[StepResult](partial(_write_progress, attempt, plan)).begin()
    outcome = auditor.audit(
        blobs.tree(run.archive).root,
        settings=Settings.from_environment(),
        repo=run.audit.url or None,
        commit=run.commit,
        plan=plan,
        history=blobs.tree(run.history).root if run.history else None,
        ci=_ci_evidence(run),
        repeats=0 if run.nightly else REPEATS,
        listener=listener,
    )
    run.outcome = outcome.data()
    run.live = []
    run.finished_at = timezone.now()
    run.reading = {
        "engine": outcome.engine,
        "plan_hash": outcome.plan.hash,
        "result": outcome.result.data(),
    }
    with attempt.finishing():
        run.save()
        audit = Audit.objects.get(pk=run.audit_id)
        # An old job can be retried after the audit has moved on.
        if not run.nightly and run.commit == audit.commit and run.pk > (audit.run_id or 0):
            audit.run = run
            verdict = outcome.result.verdict
            content_changed(audit, "finished a run", verdict, actor=None, now=run.finished_at)
            planning.pin(audit, outcome, now=run.finished_at)


def _ci_evidence(run: AuditRun) -> CiEvidence | None:
    # The site's own token must never be used to look into someone's private repository.
    if run.audit.private or not (name := on_github(run.audit.url)):
        return None
    return GitHub(settings.GITHUB_API_URL, token=settings.GITHUB_TOKEN).ci_evidence(
        name, run.commit
    )


def _write_progress(attempt: Attempt, plan: Plan, progress: Progress[StepResult]) -> None:
    attempt.report("Finishing" if len(progress.done) == len(plan.steps) else progress.doing)
    steps = [step.data() | {"output": step.output[-KEPT_CHARACTERS:]} for step in progress.done]
    if progress.is_running:
        steps.append({"status": "running", "output": progress.output})
    AuditRun.objects.filter(job=attempt.job).update(live=steps)


@dataclass(frozen=True)
class Series:
    """An audit's latest runs, newest first, and whether those like the newest agree."""

    runs: list[AuditRun]
    stability: Stability


def set_calibrated(*, audit_id: int, calibrated: bool, actor: User, now: datetime) -> None:
    require(actor, Role.EDITOR)
    with locked_audit(audit_id, actor) as audit:
        if calibrated and (audit.private or not audit.run_id):
            raise Refused("Only a public audit that has been run can join the calibration set.")
        if audit.calibrated != calibrated:
            audit.calibrated = calibrated
            audit.save(update_fields=["calibrated"])
            action = "added it to" if calibrated else "took it out of"
            log(audit, f"{action} the calibration set", actor=actor, now=now)


def calibrate_all(*, now: datetime) -> None:
    """Repeat each member's run, on the same files with the same plan. No report changes."""
    behind = Job.objects.filter(kind="calibration", state__in=Job.OPEN)
    members = Audit.objects.filter(calibrated=True).exclude(jobs__in=behind)
    latest = AuditRun.objects.filter(pk__in=members.values("run")).defer("outcome")
    for run in latest.order_by("pk"):
        job = jobs.enqueue("calibration", {}, document=run.audit, actor=None, now=now)
        run.audit.runs.create(job=job, nightly=True, plan_note=run.plan_note, **_subject(run))


def _subject(of: Audit | AuditRun) -> dict[str, Any]:
    return {"commit": of.commit, "archive": of.archive, "history": of.history, "plan": of.plan}


def series(runs: QuerySet[AuditRun]) -> Series:
    finished = runs.filter(finished_at__isnull=False).defer("outcome", "plan")
    latest = list(finished[:SERIES_LENGTH])
    return Series(latest, stability([_result(run) for run in reversed(latest)]))


def _result(run: AuditRun) -> RunResult:
    result = Result.model_validate(run.reading["result"])
    return RunResult(run.commit, run.reading["engine"], run.reading["plan_hash"], result)
