"""Trying a command, and keeping it as a check."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils import timezone

from reviews.lab.desk import tab, trials
from reviews.lab.desk.views import add_and_open, run_or_404
from reviews.lab.engine.keeping import Try
from reviews.lab.engine.protocol import Expectation
from reviews.lab.engine.report import Observation, Step
from reviews.lab.verbs import running
from reviews.models import LabRun, Review
from reviews.publishing.desk import http
from reviews.publishing.desk.fields import Number, Text
from reviews.publishing.desk.http import Request, action, fragment, page, valid
from reviews.publishing.errors import Refused
from reviews.tool_reviews.verbs.working_copy import WorkingReview
from scoring.formats import InputError


class PickForm(forms.Form):
    """What in a try's output shows the claim."""

    contains = forms.MultipleChoiceField(label="It prints", required=False)
    at_least = Number("It must be at least")
    at_most = Number("It must be at most")
    lacks = Text("It must not print")

    def __init__(self, tried: Try, data: Any = None) -> None:
        super().__init__(data, auto_id=False)
        self.fields["contains"].choices = [(line, line) for line in tried.lines]  # type: ignore[attr-defined]

    def expectation(self) -> dict[str, Any]:
        picked = valid(self).cleaned_data
        expect = {key: value for key, value in picked.items() if value not in (None, [])}
        if "lacks" in expect:
            expect["lacks"] = [expect["lacks"]]
        return expect


@action()
def try_command(request: Request, pk: int) -> HttpResponse:
    return start_a_try(request, pk, request.POST.get("command", "").replace("\r\n", "\n").strip())


def start_a_try(request: Request, pk: int, command: str) -> HttpResponse:
    review = http.visible_or_404(request, Review, pk)
    run = running.try_command(
        command=command, review_id=review.pk, actor=request.user, now=timezone.now()
    )
    return _progress(request, run, request.POST.get("claim", ""))


@page()
def progress(request: Request, pk: int, run_id: int) -> HttpResponse:
    """Polled while a run or a try is under way."""
    return _progress(request, run_or_404(request, pk, run_id), request.GET.get("claim", ""))


@action()
def judge_pick(request: Request, pk: int, run_id: int) -> HttpResponse:
    """Say, as the editor picks, how the tool and one that does nothing would fare."""
    tried = _finished_try(run_or_404(request, pk, run_id))
    context: dict[str, Any] = {}
    try:
        if picked := PickForm(tried, request.POST).expectation():
            expect = Expectation.read(picked, name="Your pick")
            context = {"tool": tried.judge(expect), "control": tried.judge_control(expect)}
    except InputError as error:
        context = {"error": error}
    return fragment(request, "lab/desk/parts/pick.html", context)


@action()
def keep_as_check(request: Request, pk: int, run_id: int) -> HttpResponse:
    run = run_or_404(request, pk, run_id)
    tried = _finished_try(run)
    claim = request.POST.get("claim", "")
    if claim not in {each.id for each in WorkingReview.get(pk).draft.claims}:
        raise InputError("Choose the claim that it checks.")
    row: dict[str, Any] = {"claim": claim, "run": run.command}
    if server := tried.report.get("server"):
        row["server"] = server
    if expect := PickForm(tried, request.POST).expectation():
        row["expect"] = expect
    elif tried.lines:
        raise InputError("Pick the line or the number that shows the claim.")
    return add_and_open(request, pk, "checks", row)


def _finished_try(run: LabRun) -> Try:
    if not (run.command and run.report):
        raise Refused("Only a command that was tried to its end can be kept.")
    return Try(run.report)


def _progress(request: Request, run: LabRun, claim: str) -> HttpResponse:
    context: dict[str, Any] = {"run": run, "document": run.review, "claim": claim}
    if not run.command:
        context["attempts"] = trials.grid_so_far(run) if run.review_id else []
        return fragment(request, "lab/desk/parts/live.html", context)
    if report := run.report:
        tried = Try(report)
        context |= {
            "steps": [Step.model_validate(each) for each in report["steps"]],
            "observations": [Observation.model_validate(each) for each in report["observations"]],
            "claims": WorkingReview.get(run.review_id or 0).draft.claims,
            "tried": tried,
            "pick": PickForm(tried),
            "files": tab.files_seen_by(run),
        }
    return fragment(request, "lab/desk/parts/tried.html", context)
