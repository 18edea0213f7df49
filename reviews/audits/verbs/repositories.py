"""What a repository is called, and which ones the public board lists."""

from datetime import datetime
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction

from reviews.evidence.snapshots import check_url, identity, newest_commit
from reviews.models import AuditRun, BoardEntry, Role, User
from reviews.publishing.errors import Refused
from reviews.publishing.verbs.common import git_hosts, log, require, written


def short_name(url: str) -> str:
    return urlsplit(url).path.strip("/").removesuffix(".git")[:300]


def on_github(url: str) -> str | None:
    """`owner/name`, if the repository is on the GitHub that this site is set up for."""
    return short_name(url) if url.startswith(f"{settings.GITHUB_URL}/") else None


def join_board(*, url: str, actor: User, now: datetime) -> None:
    """Add a repository at the end. One that had left gets its old place back."""
    require(actor, Role.APPROVER)
    url = check_url(url, git_hosts()).url
    if not BoardEntry.objects.filter(repository=identity(url)).exists():
        newest_commit(url, hosts=git_hosts())  # Readers see it at once, so it must be there.
    with transaction.atomic():
        entry, new = BoardEntry.objects.get_or_create({"url": url}, repository=identity(url))
        left = BoardEntry.objects.filter(pk=entry.pk, left_at__isnull=False)
        if new or left.update(left_at=None, reason=""):
            log(None, "added to the board", entry.repository, actor=actor, now=now)


def leave_board(*, entry_id: int, reason: str, actor: User, now: datetime) -> None:
    """Take a repository off the board, which goes on naming it with this reason."""
    require(actor, Role.APPROVER)
    reason = written(reason, asking="Tell readers why it leaves the board.")
    with transaction.atomic():
        entry = BoardEntry.objects.select_for_update().get(pk=entry_id)
        if entry.left_at is None:
            entry.left_at = now
            entry.reason = reason
            entry.save()
            log(None, "took off the board", f"{entry}: {reason}", actor=actor, now=now)


def delete_from_board(*, entry_id: int, actor: User, now: datetime) -> None:
    """Delete a repository that was never audited, such as one added by mistake."""
    require(actor, Role.APPROVER)
    with transaction.atomic():
        if entry := BoardEntry.objects.select_for_update().filter(pk=entry_id).first():
            if entry.repository in audited():
                raise Refused("It has been audited, so it can leave only with a public reason.")
            entry.delete()
            log(None, "deleted from the board", entry.repository, actor=actor, now=now)


def audited() -> set[str]:
    """The board's repositories whose result someone may know, published or not."""
    finished = AuditRun.objects.filter(
        finished_at__isnull=False, audit__repository__in=BoardEntry.objects.values("repository")
    )
    return set(finished.order_by().values_list("audit__repository", flat=True).distinct())
