"""A document's log, as people read it."""

from itertools import groupby
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from reviews.models import Document, Event, Revision
from reviews.publishing.desk.http import Request, page, visible_or_404
from reviews.publishing.kinds import Context, Params, kind_of
from reviews.publishing.verbs.editing import WorkingCopy

MAX_EVENTS = 2_000


def context(copy: WorkingCopy[Any, Any], params: Params) -> Context:
    """For `history.html`. A run of one person's autosaves reads as one entry."""
    document = copy.document
    entries = []
    events = document.events.select_related("actor")[:MAX_EVENTS]
    for _, run in groupby(events, _run_of):
        latest, *earlier = run
        latest.detail = ", ".join(dict.fromkeys(e.detail for e in reversed([latest, *earlier])))
        entries.append(latest)
    revisions = document.revisions.defer("text").select_related(
        "submitted_by", "approval__publication__withholding"
    )
    return {"events": entries, "revisions": revisions}


def _run_of(event: Event) -> object:
    """One person's edits of one day belong together, and any other event stands alone."""
    return (event.actor_id, event.at.date()) if event.verb == "edited" else event.pk


@page()
def revision(request: Request, pk: int, revision_id: int) -> HttpResponse:
    document = visible_or_404(request, Document, pk)
    shown = get_object_or_404(Revision, document=document, pk=revision_id)
    before = document.revisions.filter(pk__lt=shown.pk).first()
    found = kind_of(document).working_copy.compare(before.data if before else {}, shown.data)
    context = {"document": document, "revision": shown, "before": before, "comparison": found}
    return render(request, "publishing/desk/revision.html", context)
