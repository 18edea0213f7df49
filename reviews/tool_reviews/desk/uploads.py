"""Dropping a file on a review: upload it, see what it would do, confirm."""

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_list_or_404, get_object_or_404, render
from django.urls import reverse
from django.utils import timezone

from reviews.models import Attachment, Review, Upload
from reviews.publishing.desk.http import Request, action, done, on, page, step, valid
from reviews.publishing.pages.shell import download
from reviews.tool_reviews.desk.forms import FileForm
from reviews.tool_reviews.imports.registry import FORMATS
from reviews.tool_reviews.verbs import uploads
from reviews.tool_reviews.verbs.uploads import Importing
from scoring.formats import InputError
from scoring.scorecard import wording

MAX_DIFFERENCES_SHOWN = 150

attach = step(uploads.attach, Review, form=FileForm)
_REGISTERED = "The sources are registered. The Files tab shows them."
add_sources = step(uploads.add_sources, Review, form=FileForm, said=_REGISTERED)


@action()
def upload(request: Request, pk: int) -> HttpResponse:
    asked = valid(FileForm(request.POST, request.FILES)).cleaned_data
    received = uploads.receive(**asked, **on(request, Review, pk))
    return done(request, to=reverse("desk:proposal", args=[pk, received.pk]))


@page()
def proposal(request: Request, pk: int, upload_id: int) -> HttpResponse:
    upload = get_object_or_404(Upload, review_id=pk, pk=upload_id)
    importing = Importing(upload, request.GET.dict())
    context = {"importing": importing, "document": importing.copy.review}
    try:
        proposed = importing.proposal()
    except InputError as error:
        return render(request, "tool_reviews/desk/proposal.html", context | {"problem": error})
    differences = proposed.differences
    names = wording.SUBSCORES | {"score": "Rocky Score"}
    shown = {
        "proposal": proposed,
        "changes_anything": proposed.after.content != proposed.before.content,
        "moves": [(names[key], *values) for key, values in proposed.moves.items()],
        "differences": differences[:MAX_DIFFERENCES_SHOWN],
        "more": len(differences[MAX_DIFFERENCES_SHOWN:]),
    }
    return render(request, "tool_reviews/desk/proposal.html", context | shown)


@action()
def confirm(request: Request, pk: int, upload_id: int) -> HttpResponse:
    upload = get_object_or_404(Upload, review_id=pk, pk=upload_id)
    replaces, now = request.POST.get("replaces", ""), timezone.now()
    copy = uploads.confirm(
        upload=upload, choices=request.GET.dict(), replaces=replaces, actor=request.user, now=now
    )
    formats = (file.format for file in copy.draft.attachments if file.sha256 == upload.sha256)
    tab = next((FORMATS[name].tab for name in formats if name in FORMATS), "measurements")
    return done(request, f"Imported {upload}.", to=reverse("desk:review", args=[pk, tab]))


@page()
def attachment(request: Request, pk: int, sha256: str) -> HttpResponseBase:
    row = get_list_or_404(Attachment, review_id=pk, sha256=sha256)[0]
    return download(sha256, row.name, is_picture=row.format == "image")
