"""An audit's working copy: its latest run, with the judgements that only an editor can make."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, cast

from reviews.audits.content import AuditContent, AuditOutline, AuditRevision, FindingData, Judgement
from reviews.audits.engine.outcome import Outcome, StepResult
from reviews.audits.engine.plan import Plan
from reviews.audits.verbs.access import locked_audit
from reviews.audits.verbs.running import series
from reviews.models import Audit, AuditRun, User
from reviews.publishing.content.changes import apply_changes
from reviews.publishing.content.frozen import Frozen
from reviews.publishing.content.outline import Change
from reviews.publishing.verbs.editing import WorkingCopy, note_blockers, record_edit
from scoring.dx.record import Finding
from scoring.formats import InputError, jsontext
from scoring.scorecard.locks import Notice

FORMAT_VERSION = 1
PUBLIC_CHARACTERS = 2_000

_PATH = re.compile(r"(areas|gates)\.\w+|findings|closed|change(\.kind|\.note)?")


class WorkingAudit(WorkingCopy[Audit, AuditContent]):
    model, outline = Audit, AuditOutline()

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
        audit, run = self.audit, self.audit.run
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
        return cast(AuditContent, {key: value for key, value in data.items() if value})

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
    telling = step.status != "passed" or step.phase == "first_value"
    shown = step.data() | {"output": step.output[-PUBLIC_CHARACTERS:] if telling else ""}
    return {key: value for key, value in shown.items() if key != "hosts"}


def edit_audit(
    *, audit_id: int, changes: Sequence[Change], actor: User, now: datetime
) -> AuditContent:
    """Apply all of the changes or none. Raises `Clash` if a field is not as its writer saw it."""
    with locked_audit(audit_id, actor) as audit:
        for change in changes:
            if not _PATH.fullmatch(change.path):
                known = "areas.KEY, gates.KEY, findings, closed or change"
                raise InputError(f"path: {change.path[:100]!r} is not one of {known}")
        copy = WorkingAudit(audit)
        outline = copy.outline
        content = apply_changes(copy.content, changes, outline, put=outline.apply, tidy=copy.tidy)
        _save(audit, content, "edited", outline.labels(changes), actor, now)
        return cast(AuditContent, audit.fields)


def add_finding(*, audit_id: int, finding: FindingData, actor: User, now: datetime) -> None:
    new = cast(FindingData, Finding.read(finding, name="finding").data())
    with locked_audit(audit_id, actor) as audit:
        if new in (findings := audit.fields.get("findings", [])):
            return
        if any(other["title"] == new["title"] for other in findings):
            raise InputError("Another finding has this title. Remove that one, or reword this.")
        content = audit.fields | {"findings": [*findings, new]}
        _save(audit, content, "added a finding", new["title"], actor, now)


def remove_finding(*, audit_id: int, title: str, actor: User, now: datetime) -> None:
    """Remove a finding that an editor added. A run's own findings can only be closed."""
    with locked_audit(audit_id, actor) as audit:
        findings = [row for row in audit.fields.get("findings", []) if row["title"] != title]
        closed = [other for other in audit.fields.get("closed", []) if other != title]
        content = audit.fields | {"findings": findings, "closed": closed}
        _save(audit, content, "removed a finding", title, actor, now)


def close_finding(*, audit_id: int, title: str, closed: bool, actor: User, now: datetime) -> None:
    """Close a finding, or open it again. Readers see a closed one, marked as closed."""
    verb = f"{'closed' if closed else 'reopened'} a finding"
    with locked_audit(audit_id, actor) as audit:
        others = set(audit.fields.get("closed", [])) - {title}
        content = audit.fields | {"closed": sorted(others | {title} if closed else others)}
        _save(audit, content, verb, title, actor, now)


def _save(
    audit: Audit, content: AuditContent, action: str, detail: str, actor: User, now: datetime
) -> None:
    """Store a locked audit's new input. The same input writes nothing."""
    before = WorkingAudit(audit)
    after = WorkingAudit(audit, before.tidy(content))
    if after.content == before.content:
        return
    # A note for readers is no judgement of the commit.
    if {**after.content, "change": None} != {**before.content, "change": None}:
        audit.judged_commit = audit.commit
    audit.fields = after.content
    record_edit(before, after, action, detail, actor, now)
