"""An audit as plain data: what an editor adds to a run, and the frozen revision."""

from typing import Any

from reviews.publishing.content.frozen import DraftNote
from reviews.publishing.content.outline import Outline
from scoring.dx.editing import EditorInput

AuditContent = dict[str, Any]
"""A `Judgement` as JSON."""
AuditRevision = dict[str, Any]
"""What `WorkingAudit.frozen` makes. Until the audit has been run, it has no `result`."""


class Judgement(EditorInput):
    change: DraftNote | None = None


class AuditOutline(Outline):
    names = {
        **Outline.names,
        "areas": "area",
        "gates": "gate",
        "serves": "is a server",
        "saved_as": "saved as",
    }
    unspoken = frozenset({"quote", "substitutions", "placeholders", "hosts", "started"})
