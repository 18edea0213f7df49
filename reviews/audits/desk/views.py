"""The actions in an audit's workspace, and those that tie an audit to a review."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from reviews.audits.desk import forms, tabs
from reviews.audits.engine.plan import Step
from reviews.audits.kind import AUDITS
from reviews.audits.verbs import calibration, judging, offers, planning, running, starting
from reviews.audits.verbs.working_copy import WorkingAudit
from reviews.models import Audit, Review
from reviews.publishing.desk import saving, workspace
from reviews.publishing.desk.http import (
    Request,
    action,
    done,
    fragment,
    on,
    page,
    page_or_action,
    step,
    valid,
    visible_or_404,
)
from reviews.publishing.errors import Clash, Refused

GONE = "That step has been removed. Load the page again."

fetch_again = step(starting.fetch_again, Audit)
remove_finding = step(judging.remove_finding, Audit, "title", role=None)


@page(None)
def live(request: Request, pk: int) -> HttpResponse:
    """Polled while a run is under way."""
    audit = visible_or_404(request, Audit, pk)
    return fragment(request, "audits/desk/parts/live.html", {"document": audit, **tabs.live(audit)})


@page(None)
def past_run(request: Request, pk: int, run_id: int) -> HttpResponse:
    audit = visible_or_404(request, Audit, pk)
    shown = get_object_or_404(audit.runs, pk=run_id, finished_at__isnull=False)
    return render(request, "audits/desk/run.html", {"document": audit, **tabs.ended(audit, shown)})


@action(None)
def run(request: Request, pk: int) -> HttpResponse:
    running.start_run(**on(request, Audit, pk))
    return done(request, to=reverse("desk:audit", args=[pk, "report"]))


@action()
def calibrate(request: Request, pk: int) -> HttpResponse:
    calibration.set_calibrated(calibrated="join" in request.POST, **on(request, Audit, pk))
    return done(request)


@action(None)
def add_finding(request: Request, pk: int) -> HttpResponse:
    target, asked = on(request, Audit, pk), valid(forms.FindingForm(request.POST)).cleaned_data
    filled: Any = {key: value for key, value in asked.items() if value}
    judging.add_finding(finding=filled, **target)
    return done(request)


@action(None)
def close_finding(request: Request, pk: int) -> HttpResponse:
    title, closed = request.POST.get("title", ""), "reopen" not in request.POST
    judging.close_finding(title=title, closed=closed, **on(request, Audit, pk))
    return done(request)


@action(None)
def add_step(request: Request, pk: int) -> HttpResponse:
    planning.add_step(**on(request, Audit, pk), **_typed_step(request))
    return done(request)


@page_or_action(None)
def change_step(request: Request, pk: int, index: int) -> HttpResponse:
    """Save a step as it is typed, or after a clash show it afresh."""
    if request.method == "POST":
        try:
            shown = planning.change_step(**_seen_step(request, pk, index), **_typed_step(request))
        except Clash as clash:
            if clash.conflicts[0].current is None:
                raise Refused(GONE) from None
            return saving.clashed(request, clash)
    copy = WorkingAudit(visible_or_404(request, Audit, pk))
    if request.method == "GET":
        if not (copy.plan and copy.plan.steps[index:]):
            raise Refused(GONE)
        shown = copy.plan.steps[index]
    row = tabs.Row(copy.audit, index, shown)
    return workspace.saved(request, AUDITS, copy, "plan", row.form, row=row)


@action(None)
def fill_step(request: Request, pk: int, index: int) -> HttpResponse:
    target = _seen_step(request, pk, index)
    planning.fill_placeholder(**target, **valid(forms.FillForm(request.POST)).cleaned_data)
    return done(request)


@action(None)
def move_step_up(request: Request, pk: int, index: int) -> HttpResponse:
    planning.move_step_up(**_seen_step(request, pk, index))
    return done(request)


@action(None)
def remove_step(request: Request, pk: int, index: int) -> HttpResponse:
    planning.remove_step(**_seen_step(request, pk, index))
    return done(request)


@action()
def audit_review(request: Request, pk: int) -> HttpResponse:
    return done(request, to=starting.audit_review(**on(request, Review, pk)).get_absolute_url())


@action()
def confirm_offer(request: Request, pk: int) -> HttpResponse:
    asked = on(request, Review, pk) | valid(forms.OfferForm(request.POST)).cleaned_data
    offers.confirm_offer(**asked, was=saving.replaced(request.POST))
    return done(request)


def _seen_step(request: Request, pk: int, index: int) -> dict[str, Any]:
    target = on(request, Audit, pk)
    return target | {"index": index, "was": Step.read(saving.replaced(request.POST), name="was")}


def _typed_step(request: Request) -> dict[str, Any]:
    values = valid(forms.StepForm(request.POST)).cleaned_data
    return {"source": values.pop("source"), "values": values}
