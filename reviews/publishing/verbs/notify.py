"""E-mail about a document, sent by a job, when the site has a mail server."""

from datetime import datetime

from django.conf import settings
from django.core import mail
from django.db.models import Q

from reviews.models import Document, Role, User
from reviews.publishing.verbs import jobs
from reviews.publishing.verbs.attempts import Attempt


def approvers(document: Document, did: str, *, actor: User, now: datetime) -> None:
    people = Q(role__in=[Role.APPROVER, Role.ADMIN]) | Q(pk=document.owner_id or 0)
    _tell(people, document, did, "", actor, now)


def authors(
    document: Document, did: str, note: str = "", *, actor: User | None, now: datetime
) -> None:
    """Tell the owner, and whoever submitted the revision under review."""
    submitter_id = document.revision.submitted_by_id if document.revision else None
    ids = [pk for pk in (document.owner_id, submitter_id) if pk]
    _tell(Q(pk__in=ids), document, did, note, actor, now)


def queue_mail(*, to: str, subject: str, body: str, actor: User | None, now: datetime) -> None:
    if settings.SENDS_MAIL:
        one_line = " ".join(f"[{settings.SITE_NAME}] {subject}".split())
        jobs.enqueue("mail", {"to": to, "subject": one_line, "body": body}, actor=actor, now=now)


def send_mail(attempt: Attempt) -> None:
    message = attempt.job.args
    mail.send_mail(message["subject"], message["body"], None, [message["to"]])
    with attempt.finishing():
        # An invitation's text holds its link, which should not outlast the sending.
        attempt.job.args = {"to": message["to"], "subject": message["subject"]}
        attempt.job.save(update_fields=["args"])


def _tell(
    people: Q, document: Document, did: str, note: str, actor: User | None, now: datetime
) -> None:
    if not settings.SENDS_MAIL:
        return
    subject = f"{actor or 'Rocky'} {did} “{document}”"
    link = settings.SITE_URL + document.get_absolute_url()
    body = "\n\n".join(filter(None, [f"{subject}.", note, link]))
    for person in User.objects.filter(people):
        if person != actor and person.holds(Role.EDITOR):
            queue_mail(to=person.email, subject=subject, body=body, actor=actor, now=now)
