"""Who may work on an audit."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings

from reviews.models import Audit, Job, Role, User
from reviews.publishing.errors import Forbidden, Refused
from reviews.publishing.verbs.common import locked, require


def may_audit_privately(user: User) -> bool:
    """An audit runs code on the server, so it takes a role unless the operator says otherwise."""
    return user.holds(Role.EDITOR) or (user.is_active and settings.OPEN_PRIVATE_AUDITS)


@contextmanager
def locked_audit(audit_id: int, actor: User) -> Iterator[Audit]:
    """A transaction in which only this person can change the audit, if they may."""
    with locked(audit_id):
        audit = Audit.objects.get(pk=audit_id)
        require_can_edit(audit, actor)
        yield audit


def require_can_edit(audit: Audit, actor: User) -> None:
    if not audit.private:
        require(actor, Role.EDITOR)
    elif audit.owner_id != actor.pk or not may_audit_privately(actor):
        raise Forbidden("You may not change this private audit.")


def require_no_other_job(actor: User) -> None:
    """Refuse a second job to someone with no role, so that they cannot fill the queue."""
    waiting = Job.objects.filter(created_by=actor, state__in=Job.OPEN)
    if not actor.holds(Role.EDITOR) and waiting.exists():
        raise Refused("Another audit of yours is under way. Let it finish, or cancel it.")


def current_job(audit: Audit) -> Job | None:
    """The last job that a person started on this audit, unless it is done."""
    job = audit.jobs.exclude(kind="calibration").first()
    return job if job and job.state != Job.State.DONE else None


def is_busy(audit: Audit) -> bool:
    return audit.jobs.filter(state__in=Job.OPEN).exclude(kind="calibration").exists()
