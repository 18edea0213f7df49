"""An editor's input to an audit: scores for areas, optional gates and findings."""

import re
from collections.abc import Sequence
from datetime import datetime

from reviews.audits.content import AuditContent
from reviews.audits.verbs.access import locked_audit
from reviews.audits.verbs.working_copy import WorkingAudit
from reviews.models import Audit, User
from reviews.publishing.content.changes import apply_changes
from reviews.publishing.content.outline import Change
from reviews.publishing.verbs.editing import record_edit
from scoring.dx.record import Finding
from scoring.formats import InputError

_PATH = re.compile(r"(areas|gates)\.\w+|findings|closed|change(\.kind|\.note)?")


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
        return dict(audit.fields)


def add_finding(*, audit_id: int, finding: dict[str, str], actor: User, now: datetime) -> None:
    new = Finding.read(finding, name="finding").data()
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
    action = "closed a finding" if closed else "reopened a finding"
    with locked_audit(audit_id, actor) as audit:
        others = set(audit.fields.get("closed", [])) - {title}
        content = audit.fields | {"closed": sorted(others | {title} if closed else others)}
        _save(audit, content, action, title, actor, now)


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
