"""What a repository is called, and which ones the public board lists."""

from datetime import datetime
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction

from reviews.evidence.snapshots import check_url, identity
from reviews.models import BoardEntry, Role, User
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
    with transaction.atomic():
        entry, new = BoardEntry.objects.get_or_create({"url": url}, repository=identity(url))
        left = BoardEntry.objects.filter(pk=entry.pk, left_at__isnull=False)
        if new or left.update(left_at=None, reason=""):
            log(None, "added to the board", entry.repository, actor=actor, now=now)


def leave_board(*, entry_id: int, reason: str, actor: User, now: datetime) -> None:
    """The board goes on naming the repository, with this reason."""
    require(actor, Role.APPROVER)
    reason = written(reason, asking="Tell readers why it leaves the board.")
    with transaction.atomic():
        entry = BoardEntry.objects.select_for_update().get(pk=entry_id)
        if entry.left_at is None:
            entry.left_at, entry.reason = now, reason
            entry.save()
            log(None, "took off the board", f"{entry}: {reason}", actor=actor, now=now)
