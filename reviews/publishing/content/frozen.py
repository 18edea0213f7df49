"""A working copy frozen for approval, and the note that tells readers of a change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from scoring.formats import jsontext
from scoring.formats.schema import Format, Lower
from scoring.scorecard.fields import Line, Written
from scoring.scorecard.locks import Notice

ChangeKind = Literal["correction", "update", "retest", "reweighting"]

NOTE_NEEDED = Notice("Tell readers what changed, and choose the kind of change.", "change")


class ChangeNote(Format):
    """What readers are told when a publication replaces another."""

    kind: Lower[ChangeKind]
    note: Written


class DraftNote(Format):
    """The note for readers as it is being typed, when either half may be missing."""

    kind: Lower[ChangeKind] | None = None
    note: Line = ""


@dataclass(frozen=True)
class Frozen:
    """What submitting a working copy now would freeze, and what stands in the way."""

    data: Mapping[str, Any]
    """Public content only. `change`, if there, is the `kind` and `note` that readers are given."""
    blockers: Sequence[Notice]
    warnings: Sequence[Notice]
    score: int | None = None
    grade: str = ""
    pending: bool = False
    unsafe: bool = False

    @cached_property
    def text(self) -> str:
        return jsontext.canonical(self.data)

    @cached_property
    def sha256(self) -> str:
        return jsontext.sha256(self.text)
