"""An audit's working copy: its latest run, with the editor's input applied."""

from functools import cached_property
from typing import Any

from reviews.audits.content import AuditContent, AuditOutline, AuditRevision, Judgement
from reviews.audits.engine.outcome import Outcome, StepResult
from reviews.audits.engine.plan import Plan
from reviews.audits.verbs.running import series
from reviews.models import Audit, AuditRun
from reviews.publishing.content.frozen import Frozen
from reviews.publishing.verbs.editing import WorkingCopy, note_blockers
from scoring.formats import jsontext
from scoring.scorecard.locks import Notice

FORMAT_VERSION = 1
PUBLIC_CHARACTERS = 2_000


class WorkingAudit(WorkingCopy[Audit, AuditContent]):
    model = Audit
    outline = AuditOutline()

    def __init__(self, audit: Audit, content: AuditContent | None = None) -> None:
        self.audit = self.document = audit
        self.content = audit.fields if content is None else content

    @cached_property
    def plan(self) -> Plan | None:
        return Plan.model_validate(self.audit.plan) if self.audit.plan else None

    @cached_property
    def outcome(self) -> Outcome | None:
        """The latest run, with the editor's input applied."""
        if not self.audit.run:
            return None
        outcome = Outcome.model_validate(self.audit.run.outcome)
        edits = Judgement.model_validate(self.content)
        # A finding that was closed may be gone from a later run.
        titles = {finding.title for finding in outcome.record.findings + edits.findings}
        closed = tuple(title for title in edits.closed if title in titles)
        return outcome.amended(edits.model_copy(update={"closed": closed}))

    @cached_property
    def frozen(self) -> Frozen:
        audit = self.audit
        run = audit.run
        data: AuditRevision = {
            "format": FORMAT_VERSION,
            "kind": Audit.KIND,
            "slug": audit.slug,
            "title": audit.title,
            "url": audit.url,
            "repository": audit.repository,
            "commit": audit.commit,
        }
        if audit.place:
            data["place"] = audit.place
        note = self.content.get("change", {})
        if note.get("kind") and note.get("note", "").strip():
            data["change"] = note
        if not (run and self.outcome):
            return Frozen(data, [Notice("Run the plan.", "run")], [])
        blockers = note_blockers(audit, data)
        if self.plan != Plan.model_validate(run.plan):
            blockers.append(Notice("The plan has changed since the last run. Run it again.", "run"))
        data |= _report(run, self.outcome)
        return Frozen(data, blockers + self.shared_blockers(data), self._warnings(self.outcome))

    def tidy(self, content: AuditContent) -> AuditContent:
        jsontext.check_storable(content)
        data = Judgement.read(content, name="Not saved").data()
        return {key: value for key, value in data.items() if value}

    def _warnings(self, outcome: Outcome) -> list[Notice]:
        found = []
        if outcome.result.verdict == "UNVERIFIED":
            found.append(Notice("It is unverified, so readers get no number.", "run"))
        if self.content.keys() - {"change"} and self.audit.judged_commit != self.audit.commit:
            was = self.audit.judged_commit[:12]
            found.append(Notice(f"The editor’s input was written for commit {was}.", "input"))
        return found


def _report(run: AuditRun, outcome: Outcome) -> AuditRevision:
    """What may be made public of a run. The proxy's log stays on the desk."""
    assert run.finished_at
    # Later runs are left out, so that a nightly one never changes what is about to be signed.
    steady = series(AuditRun.objects.filter(audit_id=run.audit_id, pk__lte=run.pk)).stability
    return {
        "methods": {"dx": outcome.record.version, "engine": outcome.engine},
        "audited_at": run.finished_at.isoformat(),
        "result": outcome.result.data(),
        "record": outcome.record.data(),
        "plan": outcome.plan.data(),
        "plan_note": run.plan_note,
        "steps": [_public(step) for step in outcome.steps],
        "checks": [check.data() for check in outcome.checks],
        "ci": outcome.ci.data() if outcome.ci else None,
        "stability": {"status": steady.status, "runs": steady.runs},
    }


def _public(step: StepResult) -> dict[str, Any]:
    shown = step.data()
    shown.pop("hosts", None)
    shows_output = step.status != "passed" or step.phase == "first_value"
    shown["output"] = step.output[-PUBLIC_CHARACTERS:] if shows_output else ""
    return shown
