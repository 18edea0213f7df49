"""Dropping a file on a review: upload it, see what it would do, confirm."""

from typing import Any

from django import forms
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_list_or_404, get_object_or_404, render
from django.urls import reverse
from django.utils import timezone

from reviews.models import Attachment, Review, Upload
from reviews.publishing.desk.http import (
    Request,
    action,
    done,
    editable_or_404,
    page,
    step,
    takes_uploads,
    valid,
    visible_or_404,
)
from reviews.publishing.pages.responses import download
from reviews.tool_reviews.imports.registry import FORMATS
from reviews.tool_reviews.pages.article import ReviewArticle
from reviews.tool_reviews.verbs import uploads
from reviews.tool_reviews.verbs.proposals import Importing
from scoring.formats import InputError


class FileForm(forms.Form):
    file = forms.FileField()


attach = step(uploads.attach, Review, form=FileForm)
_REGISTERED = "The sources are registered. The Files tab shows them."
add_sources = step(uploads.add_sources, Review, form=FileForm, said=_REGISTERED)


@takes_uploads
@action()
def upload(request: Request, pk: int) -> HttpResponse:
    review = visible_or_404(request, Review, pk)
    asked = valid(FileForm(request.POST, request.FILES)).cleaned_data
    received = uploads.receive(
        file=asked["file"], review_id=review.pk, actor=request.user, now=timezone.now()
    )
    return done(request, to=reverse("desk:proposal", args=[pk, received.pk]))


@page()
def proposal(request: Request, pk: int, upload_id: int) -> HttpResponse:
    upload = get_object_or_404(Upload, review_id=pk, pk=upload_id)
    importing = Importing(upload, request.GET.dict())
    context: dict[str, Any] = {"importing": importing, "document": importing.copy.review}
    try:
        context["proposal"] = importing.proposal()
    except InputError as error:
        context["problem"] = error
    else:
        if importing.format.tab == "ab":
            context["review"] = ReviewArticle(context["proposal"].after.signed)
    return render(request, "tool_reviews/desk/proposal.html", context)


@action()
def confirm(request: Request, pk: int, upload_id: int) -> HttpResponse:
    upload = get_object_or_404(editable_or_404(request, Review, pk).uploads, pk=upload_id)
    replaces = request.POST.get("replaces", "")
    copy = uploads.confirm(
        upload=upload,
        choices=request.GET.dict(),
        replaces=replaces,
        actor=request.user,
        now=timezone.now(),
    )
    formats = (file.format for file in copy.draft.attachments if file.sha256 == upload.sha256)
    tab = next((FORMATS[name].tab for name in formats if name in FORMATS), "measurements")
    return done(request, f"Imported {upload}.", to=reverse("desk:review", args=[pk, tab]))


@page()
def attachment(request: Request, pk: int, sha256: str) -> HttpResponseBase:
    row = get_list_or_404(Attachment, review_id=pk, sha256=sha256)[0]
    return download(sha256, row.name, is_picture=row.format == "image")
