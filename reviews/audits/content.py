"""An audit as plain data: what an editor adds to a run, and the frozen revision."""

from typing import Any, TypedDict

from reviews.evidence.snapshots import Place
from reviews.publishing.content.frozen import ChangeKind, Noted
from reviews.publishing.content.outline import Outline
from scoring.dx.editing import EditorInput
from scoring.formats.schema import Format, Lower
from scoring.scorecard.fields import Line


class Note(Format):
    """The note for readers as it is being typed, when either half may be missing."""

    kind: Lower[ChangeKind] | None = None
    note: Line = ""


class Judgement(EditorInput):
    change: Note | None = None


class AuditOutline(Outline):
    names = {
        **Outline.names,
        "areas": "area",
        "gates": "gate",
        "serves": "is a server",
        "saved_as": "saved as",
    }
    unspoken = frozenset({"quote", "substitutions", "placeholders", "hosts", "started"})


class FindingData(TypedDict, total=False):
    severity: str
    title: str
    detail: str


class AuditContent(Noted, total=False):
    """A `Judgement` as JSON."""

    areas: dict[str, dict[str, Any]]
    gates: dict[str, dict[str, str]]
    findings: list[FindingData]
    closed: list[str]


class AuditRevision(Noted, total=False):
    """Until the audit has been run, it ends at `commit`, or at the `place` that a clone has."""

    format: int
    kind: str
    slug: str
    title: str
    url: str
    repository: str
    commit: str
    place: Place
    methods: dict[str, Any]
    audited_at: str
    result: dict[str, Any]
    record: dict[str, Any]
    plan: dict[str, Any]
    plan_note: str
    steps: list[dict[str, Any]]
    checks: list[dict[str, Any]]
    ci: dict[str, Any] | None
    stability: dict[str, Any]
