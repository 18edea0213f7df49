"""Showing, cancelling and retrying jobs."""

from collections.abc import Callable

from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from reviews.models import Document, Job
from reviews.publishing.desk.http import Request, action, done, fragment, page

RECENT = 100


@page()
def recent(request: Request) -> HttpResponse:
    found = _visible(request).select_related("document")[:RECENT]
    return render(request, "publishing/desk/jobs.html", {"jobs": found})


@page(None)
def progress(request: Request, pk: int) -> HttpResponse:
    """Polled while a job is open. When it is done, the page is shown afresh."""
    job = get_object_or_404(_visible(request), pk=pk)
    if job.state == Job.State.DONE:
        return done(request)
    return fragment(request, "publishing/desk/parts/job.html", {"job": job})


@action(None)
def act(request: Request, pk: int, verb: Callable[..., None]) -> HttpResponse:
    """Cancel or retry, as the route says."""
    job = get_object_or_404(_visible(request), pk=pk)
    verb(job_id=job.pk, actor=request.user, now=timezone.now())
    return done(request)


def _visible(request: Request) -> QuerySet[Job]:
    """Jobs on documents that this person can see. Admins see the site's own jobs too."""
    theirs = Q(document__in=Document.visible_to(request.user))
    return Job.objects.filter(theirs | Q(document=None) if request.user.is_staff else theirs)
