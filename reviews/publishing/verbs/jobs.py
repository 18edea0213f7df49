"""Jobs that outlive a crash: each is a row first, and a Celery message second."""

import logging
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from celery import current_app
from django.conf import settings
from django.db import transaction

from reviews.models import Document, Job, Role, User
from reviews.publishing.kinds import JOB_TYPES, kind_of
from reviews.publishing.verbs.common import log, require

logger = logging.getLogger(__name__)
State = Job.State

TRIES = 5


def enqueue(
    kind: str, args: Any, *, document: Document | None = None, actor: User | None, now: datetime
) -> Job:
    """Create a job and send it on commit. Call it in the transaction that needs the job."""
    job = Job.objects.create(
        kind=kind,
        queue=JOB_TYPES[kind].queue,
        args=args,
        document=document,
        created_by=actor,
        created_at=now,
        tries_left=TRIES,
        due_at=after_a_lease(now),
    )
    transaction.on_commit(partial(send, job))
    return job


def cancel_job(*, job_id: int, actor: User, now: datetime) -> None:
    job = _own_or_the_teams(job_id, actor)
    with transaction.atomic():
        if Job.objects.filter(pk=job_id, state__in=Job.OPEN).update(state=State.CANCELLED):
            if job.document:
                kind_of(job.document).tidy_up(now=now)
            log(job.document, "cancelled a job", str(job), actor=actor, now=now)


def retry_job(*, job_id: int, actor: User, now: datetime) -> None:
    job = _own_or_the_teams(job_id, actor)
    with transaction.atomic():
        stopped = Job.objects.filter(pk=job_id, state__in=[State.FAILED, State.CANCELLED])
        due = after_a_lease(now)
        if stopped.update(state=State.QUEUED, tries_left=TRIES, due_at=due, error="", progress=""):
            log(job.document, "retried a job", str(job), actor=actor, now=now)
            transaction.on_commit(partial(send, job))


def _own_or_the_teams(job_id: int, actor: User) -> Job:
    job = Job.objects.get(pk=job_id)
    if job.created_by != actor:
        require(actor, Role.EDITOR)
    return job


def after_a_lease(now: datetime) -> datetime:
    return now + timedelta(seconds=settings.JOB_LEASE_SECONDS)


def send(job: Job) -> None:
    try:
        current_app.send_task("rocky.run_job", args=[job.pk], queue=job.queue, ignore_result=True)
    except Exception as error:
        # Brokers fail in many ways. The row is safe, and will be sent again.
        logger.warning("Job %s waits for the broker: %s", job.pk, error)
