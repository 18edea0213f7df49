"""What the clock sets off: sending overdue jobs again, and starting each day's."""

from datetime import datetime

from django.contrib.sessions.backends.db import SessionStore
from django.db import transaction
from django.utils import timezone

from reviews.evidence import scratch
from reviews.models import Job, Site
from reviews.publishing import blobs
from reviews.publishing.kinds import REGISTERED
from reviews.publishing.verbs.jobs import TRIES, after_a_lease, send

State = Job.State


def resend_overdue_jobs(*, now: datetime) -> None:
    """Send again the jobs that nobody claimed, and those whose worker went silent.

    What such a worker left in this machine's scratch space is removed.
    """
    Site.objects.update_or_create(defaults={"worker_seen_at": now})
    overdue = Job.objects.filter(state__in=Job.OPEN, due_at__lte=now)
    for job in overdue.order_by("due_at", "pk"):
        same = overdue.filter(pk=job.pk, attempt=job.attempt)
        if not job.tries_left:
            cause = job.error or "The worker stopped answering."
            same.update(state=State.FAILED, error=f"Gave up after {TRIES} tries. {cause}")
        elif same.update(state=State.QUEUED, due_at=after_a_lease(now)):
            send(job)
    scratch.clear()


def start_nightly_jobs(*, now: datetime) -> None:
    """Called often. The first call of each day starts the jobs, so a restart skips no day."""
    for feature in REGISTERED:
        feature.tidy_up(now=now)
    today = timezone.localdate(now)
    with transaction.atomic():
        Site.objects.get_or_create()
        if not Site.objects.exclude(nightly_on=today).update(nightly_on=today):
            return
        for feature in REGISTERED:
            feature.start_nightly_jobs(now=now)
    SessionStore.clear_expired()
    blobs.forget_unused_trees()
