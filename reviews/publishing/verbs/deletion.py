"""Deleting a document that nobody was ever asked to sign."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db.models import Model, QuerySet, TextField
from django.db.models.functions import Cast

from reviews.models import Document, Job, Revision, Role, User
from reviews.publishing import blobs
from reviews.publishing.errors import Forbidden, Refused
from reviews.publishing.kinds import REGISTERED, kind_of
from reviews.publishing.verbs.common import locked, log, require


def delete(*, document_id: int, actor: User, now: datetime) -> None:
    """Delete a draft that was never submitted, or one's own private document, with its files."""
    if not Document.objects.filter(pk=document_id).exists():
        return
    with locked(document_id) as document:
        if not document.private:
            require(actor, Role.EDITOR)
        elif document.owner != actor:
            raise Forbidden("Only its owner may delete a private document.")
        if document.revisions.exists():
            raise Refused("It has been submitted, so its history stays. Shelve it instead.")
        files = set()
        for feature in REGISTERED:
            files |= feature.files_of(document)
        if document.private:
            log(None, f"deleted a private {document.kind}", actor=actor, now=now)
        else:
            log(None, f"deleted a draft {document.kind}", str(document), actor=actor, now=now)
        # A waiting job may hold something that must be given back, such as a grant of access.
        document.jobs.filter(state__in=Job.OPEN).update(state=Job.State.CANCELLED)
        kind_of(document).tidy_up(now=now)
        document.delete()
    forget_files(files)


def forget_files(files: Iterable[str]) -> None:
    """Remove those of these stored files that nothing names. Equal files are stored only once."""
    for sha256 in filter(None, files):
        if not (
            any(feature.uses_file(sha256) for feature in REGISTERED)
            or holding(Job, "args", sha256).exists()
            or holding(Revision, "text", sha256).exists()
        ):
            blobs.remove(sha256)


def holding(model: type[Model], column: str, sha256: str) -> QuerySet[Any]:
    """The rows whose JSON in this column names a file."""
    rows = model._default_manager.alias(as_text=Cast(column, TextField()))
    return rows.filter(as_text__contains=sha256)
