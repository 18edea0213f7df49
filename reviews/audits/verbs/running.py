"""Running an audit's plan in the sandbox, as a job."""

import time
from datetime import datetime
from typing import Any

from django.conf import settings
from django.utils import timezone

from reviews.audits.engine import auditor
from reviews.audits.engine.github import CiEvidence, GitHub
from reviews.audits.engine.outcome import StepResult
from reviews.audits.engine.plan import Plan, Step
from reviews.audits.engine.runner import Watcher
from reviews.audits.verbs import journeys
from reviews.audits.verbs.access import is_busy, locked_audit, require_turn
from reviews.audits.verbs.repositories import on_github
from reviews.evidence.sandbox.settings import Settings
from reviews.models import Audit, AuditRun, User
from reviews.publishing import blobs
from reviews.publishing.errors import Refused
from reviews.publishing.verbs import jobs
from reviews.publishing.verbs.common import content_changed, log

REPEATS = 5
LIVE_CHARACTERS = 4_000
LIVE_EVERY_SECONDS = 0.5


def start_run(*, audit_id: int, actor: User, now: datetime) -> None:
    """Run the plan as it stands. While a job is under way, this does nothing."""
    with locked_audit(audit_id, actor) as audit:
        if audit.plan is None:
            raise Refused("There is no plan yet. It comes once the files are fetched.")
        if is_busy(audit):
            return
        require_turn(actor)
        AuditRun.objects.create(
            audit=audit,
            job=jobs.enqueue("audit", {}, document=audit, actor=actor, now=now),
            commit=audit.commit,
            archive=audit.archive,
            plan=audit.plan,
            plan_note=journeys.describe(audit),
        )
        log(audit, "started a run", actor=actor, now=now)


def run_audit(attempt: jobs.Attempt) -> None:
    run = AuditRun.objects.select_related("audit").get(job=attempt.job)
    plan = Plan.model_validate(run.plan)
    live = _Live(attempt, run, len(plan.steps))
    live.show("Preparing the sandbox")
    outcome = auditor.audit(
        blobs.tree(run.archive).root,
        settings=Settings.from_environment(),
        repo=run.audit.url or None,
        commit=run.commit,
        plan=plan,
        ci=_ci_evidence(run),
        repeats=0 if run.nightly else REPEATS,
        watcher=Watcher(live.on_start, live.on_output, live.on_end),
    )
    run.outcome, run.live, run.finished_at = outcome.data(), [], timezone.now()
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
            journeys.pin(audit, outcome, now=run.finished_at)


def _ci_evidence(run: AuditRun) -> CiEvidence | None:
    # The site's own token must never be used to look into someone's private repository.
    if run.audit.private or not (name := on_github(run.audit.url)):
        return None
    return GitHub(settings.GITHUB_API_URL, token=settings.GITHUB_TOKEN).ci_evidence(
        name, run.commit
    )


class _Live:
    """Writes the steps so far to the run's row, and stops the run once its job is cancelled."""

    def __init__(self, attempt: jobs.Attempt, run: AuditRun, total: int) -> None:
        self._attempt = attempt
        self._row = AuditRun.objects.filter(pk=run.pk)
        self._total = total
        self._steps: list[dict[str, Any]] = []
        self._progress = ""
        self._shown_at = 0.0

    def on_start(self, index: int, step: Step) -> None:
        self._steps.append({"status": "running", "output": ""})
        self.show(f"Step {index + 1} of {self._total}")

    def on_output(self, index: int, text: str) -> None:
        if text:
            step = self._steps[index]
            step["output"] = (step["output"] + text)[-LIVE_CHARACTERS:]
        if time.monotonic() - self._shown_at >= LIVE_EVERY_SECONDS:
            self.show(self._progress)

    def on_end(self, index: int, result: StepResult) -> None:
        self._steps[index:] = [result.data() | {"output": result.output[-LIVE_CHARACTERS:]}]
        self.show("Finishing" if index + 1 == self._total else self._progress)

    def show(self, progress: str) -> None:
        self._attempt.report(progress)
        self._row.update(live=self._steps)
        self._progress, self._shown_at = progress, time.monotonic()
