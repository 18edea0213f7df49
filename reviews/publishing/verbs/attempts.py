"""Running a job. A worker claims its row, and holds a lease on it until it has finished."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from reviews.models import Document, Job
from reviews.publishing import outages
from reviews.publishing.errors import Refused
from reviews.publishing.kinds import JOB_TYPES
from reviews.publishing.verbs.jobs import after_a_lease
from scoring.formats import InputError

logger = logging.getLogger(__name__)
State = Job.State

# Errors after which the same work may succeed.
PASSING: tuple[type[Exception], ...] = (*outages.DATABASE, *outages.STORAGE, OSError)


class Superseded(Exception):
    """The job was cancelled or given to another worker, so this attempt must stop."""


class Attempt:
    """One worker's hold on a job. A handler makes its writes inside `finishing`."""

    def __init__(self, job: Job) -> None:
        self.job = job

    def report(self, progress: str) -> None:
        """Show how far the work has got. Raises `Superseded` if it is no longer wanted."""
        self._update(progress=progress)

    @contextmanager
    def finishing(self) -> Iterator[None]:
        """The transaction for the job's effects, which commits for one attempt at most."""
        with transaction.atomic():
            if self.job.document_id:
                # Verbs lock the document before its jobs; the same order rules out a deadlock.
                Document.objects.select_for_update().filter(pk=self.job.document_id).first()
            self._update(state=State.DONE, error="")
            yield

    def run(self) -> None:
        try:
            with self._leased():
                JOB_TYPES[self.job.kind].run(self)
        except Superseded:
            logger.info("Job %s was superseded", self.job.pk)
        except (InputError, Refused) as error:
            self._held().update(state=State.FAILED, error=str(error))
        except PASSING as error:
            # The lease will run out, and the job will be sent again.
            logger.warning("Job %s was interrupted: %s", self.job.pk, error)
            with suppress(Error):
                self._held().update(error=str(error))
        except Exception:
            logger.exception("Job %s failed", self.job.pk)
            self._held().update(state=State.FAILED, error="A fault in Rocky; see the server's log.")

    def _held(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt, state=State.RUNNING)

    def _update(self, **fields: Any) -> None:
        if not self._held().update(**fields):
            raise Superseded

    @contextmanager
    def _leased(self) -> Iterator[None]:
        done = threading.Event()

        def renew() -> None:
            while not done.wait(settings.JOB_LEASE_SECONDS / 4):
                with suppress(Error):
                    self._held().update(due_at=after_a_lease(timezone.now()))
                connection.close()

        threading.Thread(target=renew, daemon=True).start()
        try:
            yield
        finally:
            done.set()


def run_job(*, job_id: int, now: datetime) -> None:
    """Claim a queued job and run it. A second message for the same job finds nothing to claim."""
    with transaction.atomic():
        claimed = Job.objects.filter(pk=job_id, state=State.QUEUED).update(
            state=State.RUNNING,
            attempt=F("attempt") + 1,
            tries_left=F("tries_left") - 1,
            due_at=after_a_lease(now),
        )
        if not claimed:
            return
        job = Job.objects.get(pk=job_id)
    Attempt(job).run()
