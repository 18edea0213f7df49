"""What an editor adds to a run: judgements that code cannot make, and the note for readers."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import cast

from reviews.audits.content import AuditContent, FindingData
from reviews.audits.verbs.access import locked_audit
from reviews.audits.verbs.working_copy import WorkingAudit
from reviews.models import User
from reviews.publishing.content.outline import Change
from scoring.dx.record import Finding
from scoring.formats.errors import InputError


def edit_audit(
    *, audit_id: int, changes: Sequence[Change], actor: User, now: datetime
) -> AuditContent:
    """Apply all of the changes or none. Raises `Clash` if a field is not as its writer saw it."""
    return WorkingAudit.edit(audit_id, changes, actor, now).content


def add_finding(*, audit_id: int, finding: FindingData, actor: User, now: datetime) -> None:
    new = cast(FindingData, Finding.read(finding, name="finding").data())

    def add(content: AuditContent) -> AuditContent:
        findings = content.get("findings", [])
        if new in findings:
            return content
        if any(other["title"] == new["title"] for other in findings):
            raise InputError("Another finding has this title. Remove that one, or reword this.")
        return content | {"findings": [*findings, new]}

    _rewrite(audit_id, add, "added a finding", new["title"], actor, now)


def remove_finding(*, audit_id: int, title: str, actor: User, now: datetime) -> None:
    """Remove a finding that an editor added. A run's own findings can only be closed."""

    def remove(content: AuditContent) -> AuditContent:
        return content | {
            "findings": [row for row in content.get("findings", []) if row["title"] != title],
            "closed": [other for other in content.get("closed", []) if other != title],
        }

    _rewrite(audit_id, remove, "removed a finding", title, actor, now)


def close_finding(*, audit_id: int, title: str, closed: bool, actor: User, now: datetime) -> None:
    """Close a finding, or open it again. Readers see a closed one, marked as closed."""

    def close(content: AuditContent) -> AuditContent:
        titles = set(content.get("closed", []))
        return content | {"closed": sorted(titles | {title} if closed else titles - {title})}

    _rewrite(audit_id, close, f"{'closed' if closed else 'reopened'} a finding", title, actor, now)


def _rewrite(
    audit_id: int,
    revise: Callable[[AuditContent], AuditContent],
    verb: str,
    detail: str,
    actor: User,
    now: datetime,
) -> None:
    with locked_audit(audit_id, actor):
        WorkingAudit.rewrite(audit_id, lambda old: revise(old.content), verb, detail, actor, now)
