"""The tabs of an audit's workspace, and what each shows beyond the working copy."""

from dataclasses import dataclass

from django.urls import reverse

from reviews.audits.desk.forms import STEP, FindingForm, StepForm
from reviews.audits.pages.article import timeline
from reviews.audits.pages.wording import PHASES
from reviews.audits.verbs import access, planning, running
from reviews.audits.verbs.working_copy import WorkingAudit
from reviews.execution.planning.plan import Step
from reviews.models import Audit, AuditRun
from reviews.publishing.desk import history
from reviews.publishing.desk.saving import FieldForm
from reviews.publishing.kinds import Context, Params, Tab


@dataclass(frozen=True)
class Row:
    """One step on the Plan tab."""

    audit: Audit
    index: int
    step: Step
    can_move_up: bool = False
    opens_fallbacks: bool = False

    @property
    def phase(self) -> str:
        return PHASES[self.step.phase]

    @property
    def form(self) -> FieldForm:
        url = reverse("desk:change-step", args=[self.audit.pk, self.index])
        shown = self.step.model_dump() | {"source": self.step.quote and self.step.quote.path}
        return FieldForm(STEP, f"steps.{self.index}", self.step.data(), url, shown)


def report(copy: WorkingAudit, params: Params) -> Context:
    return live(copy.audit) | (ended(copy.audit, copy.audit.run) if copy.audit.run else {})


def plan(copy: WorkingAudit, params: Params) -> Context:
    steps = copy.plan.steps if copy.plan else ()
    rows = []
    for index, step in enumerate(steps):
        before = steps[max(index - 1, 0)]
        can_move_up = index > 0 and before.order == step.order
        opens_fallbacks = bool(step.fallback and not before.fallback)
        rows.append(Row(copy.audit, index, step, can_move_up, opens_fallbacks))
    return {
        "rows": rows,
        "plan_note": planning.describe(copy.audit),
        "replanned": copy.audit.plan_note.startswith(planning.REPLANNED),
        "step_form": StepForm(auto_id=False),
    }


def judgement(copy: WorkingAudit, params: Params) -> Context:
    added = [finding["title"] for finding in copy.content.get("findings", [])]
    return {"added": added, "finding_form": FindingForm(auto_id=False)}


def runs(copy: WorkingAudit, params: Params) -> Context:
    return {"series": running.series(copy.audit.runs.all())}


def live(audit: Audit) -> Context:
    job = access.current_job(audit)
    going = job and audit.runs.filter(job=job).first()
    if not (job and going):
        return {}
    source = {"url": audit.url, "commit": going.commit}
    steps = [
        step | {"status": "stopped"} if step["status"] == "running" and not job.is_open else step
        for step in going.live
    ]
    return {"live_steps": timeline(going.plan, steps, source=source), "running": job.is_open}


def ended(audit: Audit, run: AuditRun) -> Context:
    """What only the desk sees of a run: all of its output, and the proxy's log."""
    source = {"url": audit.url, "commit": run.commit}
    return {"run": run, "steps": timeline(run.outcome["plan"], run.outcome["steps"], source=source)}


TABS = {
    "report": Tab("Report", report),
    "plan": Tab("Plan", plan),
    "input": Tab("Your input", judgement, ["input"]),
    "runs": Tab("Runs", runs),
    "history": Tab("History", history.context),
}
