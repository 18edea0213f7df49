"""The record of an audit: what was seen, before any rule is applied to it."""

from collections.abc import Collection, Iterable
from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, StrictInt, StringConstraints, model_validator

from scoring.dx.standard import CURRENT, VERSIONS, EvidenceLabel, standard
from scoring.formats import jsontext
from scoring.formats.schema import Format, Lower, Number, Upper, invalid, unknown_key

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Score = Annotated[Number, Field(ge=0, le=100)]
Seconds = Annotated[Number, Field(ge=0)]
Severity = Literal["P0", "P1", "P2", "P3", "P4"]


class Area(Format):
    """A score with its evidence label, or the signal that says why the area does not apply."""

    score: Score | None = None
    evidence: Lower[EvidenceLabel] | None = None
    why: Words | None = None
    applicable: StrictBool = True
    signal: Words | None = None

    @model_validator(mode="after")
    def _scored_or_set_aside(self) -> Self:
        if self.applicable:
            if self.score is None or self.evidence is None:
                raise invalid("an area that applies needs a score and its evidence")
        elif self.signal is None:
            raise invalid("an area that does not apply needs the signal that shows it")
        elif self.score is not None:
            raise invalid("an area that does not apply takes no score")
        return self


class Gate(Format):
    outcome: Lower[Literal["pass", "fail", "unavailable"]]
    evidence: Lower[EvidenceLabel] | None = None
    seconds: Seconds | None = None
    reason: Words | None = None
    output: str | None = None

    @model_validator(mode="after")
    def _has_evidence(self) -> Self:
        if self.outcome != "unavailable" and self.evidence is None:
            raise invalid(f"the outcome {self.outcome!r} needs its evidence")
        return self


class Finding(Format):
    severity: Upper[Severity]
    title: Words
    detail: str | None = None
    open: StrictBool = True
    our_limit: StrictBool = False


class Record(Format):
    version: StrictInt = CURRENT
    repo: str | None = None
    commit: str | None = None
    budget_exhausted: StrictBool = False
    areas: dict[str, Area]
    gates: dict[str, Gate] = {}
    findings: tuple[Finding, ...] = ()

    @model_validator(mode="after")
    def _follows_the_standard(self) -> Self:
        if self.version not in VERSIONS:
            raise invalid(f"version: {self.version} is not known; the newest is {CURRENT}")
        rules = standard(self.version)
        refuse_unknown("areas", self.areas, rules.areas)
        refuse_unknown("gates", self.gates, rules.gates)
        if missing := [key for key in rules.areas if key not in self.areas]:
            raise invalid(f"areas: every area needs a row; missing: {', '.join(missing)}")
        return self


def refuse_unknown(section: str, keys: Iterable[str], known: Collection[str]) -> None:
    for key in keys:
        if key not in known:
            raise invalid(f"{section}: {unknown_key(key, list(known))}")


def read_record(data: bytes | str, *, name: str) -> Record:
    """Read a record file, or raise `InputError`."""
    return Record.read(jsontext.read(data, name=name), name=name)
