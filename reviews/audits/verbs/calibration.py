"""The audits that are run again every night, to see whether Rocky agrees with itself."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from reviews.audits.verbs.access import locked_audit
from reviews.models import Audit, AuditRun, Job, Role, User
from reviews.publishing.errors import Refused
from reviews.publishing.verbs import jobs
from reviews.publishing.verbs.common import log, require
from scoring.dx.judge import Result
from scoring.dx.stability import RunResult, Stability, stability

SERIES_LENGTH = 30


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
            verb = "added it to" if calibrated else "took it out of"
            log(audit, f"{verb} the calibration set", actor=actor, now=now)


def calibrate_all(*, now: datetime) -> None:
    """Repeat each member's run, on the same files with the same plan. No report changes."""
    behind = Job.objects.filter(kind="calibration", state__in=Job.OPEN)
    members = Audit.objects.filter(calibrated=True).exclude(jobs__in=behind)
    for run in (
        AuditRun.objects.filter(pk__in=members.values("run")).defer("outcome").order_by("pk")
    ):
        AuditRun.objects.create(
            audit=run.audit,
            job=jobs.enqueue("calibration", {}, document=run.audit, actor=None, now=now),
            nightly=True,
            commit=run.commit,
            archive=run.archive,
            plan=run.plan,
            plan_note=run.plan_note,
        )


def series(runs: QuerySet[AuditRun]) -> Series:
    finished = runs.filter(finished_at__isnull=False).defer("outcome", "plan")
    latest = list(finished[:SERIES_LENGTH])
    return Series(latest, stability([_result(run) for run in reversed(latest)]))


def _result(run: AuditRun) -> RunResult:
    result = Result.model_validate(run.reading["result"])
    return RunResult(run.commit, run.reading["engine"], run.reading["plan_hash"], result)
