"""What an editor adds to an audit: the judgements that code cannot make."""

from typing import Literal, Self

from pydantic import model_validator

from scoring.dx.record import Area, Finding, Gate, Record, Score, Words, refuse_unknown
from scoring.dx.standard import standard
from scoring.formats import InputError
from scoring.formats.schema import Format, Lower, invalid


class ReviewedArea(Format):
    score: Score
    why: Words


class CheckedGate(Format):
    """An optional gate. `output` is what the editor saw, or for a reviewed pass, what they read."""

    outcome: Lower[Literal["pass", "fail"]]
    evidence: Lower[Literal["observed", "reviewed"]] = "observed"
    output: Words

    @model_validator(mode="after")
    def _failure_was_reproduced(self) -> Self:
        if self.outcome == "fail" and self.evidence != "observed":
            raise invalid("a failure must be reproduced, and recorded as observed")
        return self


class EditorInput(Format):
    """`findings` are added, and `closed` holds the titles of findings to close."""

    areas: dict[str, ReviewedArea] = {}
    gates: dict[str, CheckedGate] = {}
    findings: tuple[Finding, ...] = ()
    closed: tuple[Words, ...] = ()

    @model_validator(mode="after")
    def _is_the_editors_to_say(self) -> Self:
        rules = standard()
        refuse_unknown("areas", self.areas, rules.areas)
        refuse_unknown("gates", self.gates, rules.gates)
        for key in self.gates:
            if rules.gates[key].required:
                raise invalid(f"gates.{key}: only a run can settle a required gate")
        return self


def amend(record: Record, edits: EditorInput) -> Record:
    """The record with an editor's input. Scoring an area that was set aside makes it apply."""
    findings = record.findings + edits.findings
    for title in edits.closed:
        if all(finding.title != title for finding in findings):
            raise InputError(f"closed: the record has no finding titled {title!r}")
    areas = {
        key: Area(score=area.score, evidence="reviewed", why=area.why)
        for key, area in edits.areas.items()
    }
    gates = {
        key: Gate(outcome=gate.outcome, evidence=gate.evidence, output=gate.output)
        for key, gate in edits.gates.items()
    }
    findings = tuple(
        finding.model_copy(update={"open": False}) if finding.title in edits.closed else finding
        for finding in findings
    )
    return record.model_copy(
        update={"areas": record.areas | areas, "gates": record.gates | gates, "findings": findings}
    )
