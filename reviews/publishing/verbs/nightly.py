"""The work that is done once a day."""

from datetime import datetime

from django.contrib.sessions.backends.db import SessionStore
from django.db import transaction
from django.utils import timezone

from reviews.models import Site
from reviews.publishing import blobs
from reviews.publishing.kinds import KINDS


def start_nightly_jobs(*, now: datetime) -> None:
    """Called often. The first call of each day starts the jobs, so a restart skips no day."""
    for kind in KINDS.values():
        kind.tidy_up(now=now)
    today = timezone.localdate(now)
    with transaction.atomic():
        Site.objects.get_or_create()
        if not Site.objects.exclude(nightly_on=today).update(nightly_on=today):
            return
        for kind in KINDS.values():
            kind.start_nightly_jobs(now=now)
    SessionStore.clear_expired()
    blobs.forget_unused_trees()
