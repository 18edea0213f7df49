"""A trial on the Lab tab: its plan, its grid as it fills, and its conversations."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.http import Http404, HttpResponse

from reviews.lab.engine.formats import Report
from reviews.lab.engine.recipe import TASK_SETS, load_task_set, shipped_task_sets
from reviews.lab.engine.steps.trial import trial_of
from reviews.lab.engine.trials.recordings import Attempt
from reviews.lab.engine.trials.spec import TrialSpec
from reviews.lab.pages.conversations import attempt_in, shown
from reviews.lab.pages.grids import grid
from reviews.lab.verbs import trials
from reviews.models import LabRun, Review
from reviews.publishing.desk import http
from reviews.publishing.desk.http import Request, fragment, page
from scoring.scorecard.trials import MIN_TASKS, detectable_gain


@dataclass(frozen=True)
class Plan:
    tasks: int
    attempts: int
    most_requests: int
    gain: Decimal | None
    """What it could find, if it has enough tasks."""


def plan_of(protocol: dict[str, Any]) -> Plan | None:
    """What the trial would come to, as far as it is written."""
    if (trial := protocol.get("trial")) is None:
        return None
    tasks = len(trial.get("tasks", []))
    if trial.get("packet") in shipped_task_sets():
        tasks += len(load_task_set(TASK_SETS / trial["packet"]).task_set.tasks)
    repeats = trial.get("repeats", TrialSpec.model_fields["repeats"].default)
    attempts = 2 * tasks * repeats
    most = attempts * trial.get("turns", TrialSpec.model_fields["turns"].default)
    gain = detectable_gain(tasks, repeats) if tasks >= MIN_TASKS else None
    return Plan(tasks, attempts, min(most, protocol.get("max_requests", most)), gain)


def grid_so_far(run: LabRun) -> Any:
    ended = trials.notes_of(run).filter(has_ended=True).values_list("data", flat=True)
    return grid((), [Attempt.model_validate(each["attempt"]) for each in ended])


@page()
def conversation(request: Request, pk: int, run_id: int, name: str) -> HttpResponse:
    """One attempt, which is fetched when it is opened."""
    run = http.visible_or_404(request, Review, pk).lab_runs.filter(pk=run_id).first()
    if not (run and run.report and (found := attempt_in(run.report, name))):
        raise Http404
    return fragment(request, "lab/steps/trial/conversation.html", shown(*found))


def tried_task(review: Review) -> dict[str, Any]:
    """The last try of a task: its conversations, or what kept it from having any."""
    run = review.lab_runs.select_related("job").filter(purpose=LabRun.Purpose.TASK).first()
    if not (run and run.report):
        return {"tried_task": run}
    report = Report.model_validate(run.report)
    if trial := trial_of(report):
        conversations = [shown(trial.tasks[0], attempt) for attempt in trial.attempts]
        return {"tried_task": run, "tried_conversations": conversations}
    hindered = [step for step in report.steps if step.outcome != "hit"]
    return {"tried_task": run, "tried_steps": hindered[:1]}
