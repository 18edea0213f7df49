"""No job is lost, and none takes effect twice."""

from contextlib import suppress
from datetime import timedelta

import pytest
from botocore.exceptions import EndpointConnectionError
from celery import Celery, current_app
from django.db import OperationalError, transaction
from django.utils import timezone

from reviews.models import Event, Job, Site
from reviews.publishing.errors import Forbidden, Refused
from reviews.publishing.kinds import JOB_TYPES, JobType
from reviews.publishing.verbs import attempts, jobs, upkeep
from reviews.publishing.verbs.common import log
from scoring.formats.errors import InputError
from tests.support.site import free_port, wait_for

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.database]


def take_effect(attempt):
    with attempt.finishing():
        log(None, "took effect", f"attempt {attempt.job.attempt}", actor=None, now=timezone.now())


@pytest.fixture(autouse=True)
def handle(monkeypatch):
    """Adds a kind of job, and returns a decorator that replaces its handler."""

    def handle(handler):
        monkeypatch.setitem(JOB_TYPES, "probe", JobType(handler))

    handle(take_effect)
    monkeypatch.setitem(JOB_TYPES, "slow_probe", JobType(take_effect, "audits"))
    sent("default"), sent("audits")
    return handle


def sent(queue="default"):
    """Take every message from the real broker, and return the jobs that they name."""
    with current_app.connection_for_read() as broker:
        messages = iter(lambda: broker.default_channel.basic_get(queue, no_ack=True), None)
        return [message.payload[0][0] for message in messages]


def enqueue(kind="probe", actor=None, **options):
    return jobs.enqueue(kind, {}, actor=actor, now=timezone.now(), **options)


def run(job):
    attempts.run_job(job_id=job.pk, now=timezone.now())
    job.refresh_from_db()


def sweep_when_due(job):
    job.refresh_from_db()
    upkeep.resend_overdue_jobs(now=job.due_at)
    job.refresh_from_db()


def effects():
    return list(Event.objects.filter(verb="took effect").values_list("detail", flat=True))


def raising(error):
    def fail(attempt):
        raise error

    return fail


def test_a_job_is_written_with_its_change_and_sent_on_commit():
    with transaction.atomic():
        job = enqueue()
        assert Job.objects.get().state == "queued"
        assert sent() == []
    assert sent() == [job.pk]


def test_a_change_that_is_rolled_back_leaves_no_job():
    with transaction.atomic():
        enqueue()
        transaction.set_rollback(True)
    assert not Job.objects.exists() and sent() == []


def test_a_job_goes_to_the_queue_of_its_kind():
    job = enqueue("slow_probe")
    assert (sent("default"), sent("audits")) == ([], [job.pk])


def test_a_second_message_finds_nothing_to_do(handle):
    @handle
    def receive_it_again_midway(attempt):
        run(job)
        take_effect(attempt)

    job = enqueue()
    run(job)
    run(job)
    assert (job.state, effects()) == ("done", ["attempt 1"])


def test_a_message_for_a_deleted_job_is_dropped():
    job = enqueue()
    Job.objects.all().delete()
    attempts.run_job(job_id=job.pk, now=timezone.now())
    assert effects() == []


def test_a_job_waits_for_a_broker_that_is_down(monkeypatch, caplog):
    with monkeypatch.context() as patch:
        down = Celery(
            broker=f"redis://127.0.0.1:{free_port()}",
            broker_transport_options={"max_retries": 0},
            task_publish_retry=False,
            set_as_current=False,
            fixups=[],
        )
        patch.setattr(jobs, "current_app", down)
        job = enqueue()
        sweep_when_due(job)
    assert "waits for the broker" in caplog.text and sent() == []
    sweep_when_due(job)
    assert sent() == [job.pk]


def test_an_unclaimed_job_is_sent_again_once_a_lease_and_uses_up_no_try():
    job = enqueue()
    assert sent() == [job.pk]
    upkeep.resend_overdue_jobs(now=job.due_at - timedelta(microseconds=1))
    assert sent() == []
    upkeep.resend_overdue_jobs(now=job.due_at)
    upkeep.resend_overdue_jobs(now=job.due_at)
    assert sent() == [job.pk]
    assert Job.objects.get().tries_left == jobs.TRIES


def test_a_job_whose_worker_died_is_run_again(handle):
    handle(raising(SystemExit()))
    job = enqueue()
    with pytest.raises(SystemExit):
        run(job)
    assert (Job.objects.get().state, sent()) == ("running", [job.pk])
    sweep_when_due(job)
    assert (job.state, sent()) == ("queued", [job.pk])
    handle(take_effect)
    run(job)
    assert (job.state, effects()) == ("done", ["attempt 2"])


@pytest.mark.parametrize("successor", ["queued", "running", "done"])
def test_a_worker_that_lost_its_lease_cannot_finish(handle, successor):
    @handle
    def stall(attempt):
        sweep_when_due(job)
        if successor != "queued":
            handle(take_effect if successor == "done" else lambda attempt: None)
            run(job)
        take_effect(attempt)

    job = enqueue()
    run(job)
    assert job.state == successor
    assert effects() == (["attempt 2"] if successor == "done" else [])


def test_a_worker_that_lost_its_lease_cannot_fail_the_job(handle):
    @handle
    def stall(attempt):
        sweep_when_due(job)
        handle(take_effect)
        run(job)
        raise Refused("Too late.")

    job = enqueue()
    run(job)
    assert (job.state, job.error) == ("done", "")


def test_a_worker_renews_its_lease(handle, settings):
    settings.JOB_LEASE_SECONDS = 0.2

    def lease():
        # The tests' SQLite is in memory, where a reader fails rather than wait for a writer.
        with suppress(OperationalError):
            return Job.objects.get().due_at

    @handle
    def outlast_the_first_lease(attempt):
        wait_for(lambda: wait_for(lease, "a read") > attempt.job.due_at, "a renewal")

    job = enqueue()
    attempts.run_job(job_id=job.pk, now=(claimed := timezone.now()))
    assert wait_for(lease, "a read") > claimed + timedelta(seconds=0.2)


def test_effects_and_the_end_of_the_job_commit_together(handle, team):
    @handle
    def break_off(attempt):
        with attempt.finishing():
            log(None, "took effect", actor=None, now=timezone.now())
            raise OperationalError("the connection was lost")

    job = enqueue(document=team.draft())
    run(job)
    assert (job.state, effects()) == ("running", [])


@pytest.mark.parametrize(
    "error",
    [
        OperationalError("the database is locked"),
        ConnectionRefusedError("Connection refused"),
        EndpointConnectionError(endpoint_url="the bucket"),
    ],
    ids=["database", "network", "storage"],
)
def test_an_outage_is_tried_a_few_times_and_then_explained(handle, error):
    handle(raising(error))
    job = enqueue()
    for _ in range(jobs.TRIES):
        assert sent() == [job.pk]
        run(job)
        assert (job.state, job.error) == ("running", str(error))
        sweep_when_due(job)
    assert (job.state, job.error) == ("failed", f"Gave up after 5 tries. {error}")
    assert sent() == []


def test_a_job_that_kills_every_worker_is_given_up(handle):
    handle(raising(SystemExit()))
    job = enqueue()
    for _ in range(jobs.TRIES):
        with pytest.raises(SystemExit):
            run(job)
        sweep_when_due(job)
    assert job.error == "Gave up after 5 tries. The worker stopped answering."


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (InputError("line 3: not JSON"), "line 3: not JSON"),
        (Refused("It was retracted."), "It was retracted."),
        (KeyError("a secret"), "A fault in Rocky; see the server's log."),
    ],
)
def test_an_error_that_will_not_pass_fails_the_job_at_once(handle, error, shown):
    handle(raising(error))
    job = enqueue()
    run(job)
    sweep_when_due(job)
    assert (job.state, job.error, job.attempt) == ("failed", shown, 1)


def test_progress_shows_until_the_job_is_cancelled(handle, editor):
    @handle
    def work(attempt):
        attempt.report("1 of 2")
        jobs.cancel_job(job_id=job.pk, actor=editor, now=timezone.now())
        attempt.report("2 of 2")
        log(None, "took effect", actor=None, now=timezone.now())

    job = enqueue()
    run(job)
    assert (job.state, job.progress, effects()) == ("cancelled", "1 of 2", [])


def test_a_cancelled_job_does_not_run_until_it_is_retried(editor):
    job = enqueue()
    step = {"job_id": job.pk, "actor": editor, "now": timezone.now()}
    jobs.cancel_job(**step)
    jobs.cancel_job(**step)
    run(job)
    sweep_when_due(job)
    assert (job.state, effects(), sent()) == ("cancelled", [], [job.pk])
    jobs.retry_job(**step)
    jobs.retry_job(**step)
    assert sent() == [job.pk]
    run(job)
    jobs.cancel_job(**step)
    jobs.retry_job(**step)
    assert Job.objects.get().state == "done"
    steps = [event.verb for event in Event.objects.reverse()]
    assert steps == ["cancelled a job", "retried a job", "took effect"]


def test_a_retry_starts_afresh(handle, editor):
    handle(raising(Refused("Not yet.")))
    job = enqueue()
    run(job)
    jobs.retry_job(job_id=job.pk, actor=editor, now=timezone.now())
    job.refresh_from_db()
    assert (job.state, job.error, job.tries_left) == ("queued", "", jobs.TRIES)


@pytest.mark.parametrize("verb", [jobs.cancel_job, jobs.retry_job])
def test_someone_with_no_role_may_touch_only_their_own_jobs(verb, visitor, editor):
    verb(job_id=enqueue(actor=visitor).pk, actor=visitor, now=timezone.now())
    with pytest.raises(Forbidden):
        verb(job_id=enqueue(actor=editor).pk, actor=visitor, now=timezone.now())


def test_a_sweep_shows_that_a_worker_is_alive():
    upkeep.resend_overdue_jobs(now=(now := timezone.now()))
    assert Site.current().worker_seen_at == now
