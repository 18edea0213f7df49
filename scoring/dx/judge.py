"""From a record to a number, a band and a verdict."""

from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal

from scoring.dx.record import Area, Finding, Gate, Record
from scoring.dx.standard import STRONGEST_FIRST, EvidenceLabel, GateRule, Standard, standard
from scoring.exact import round_half_up, to_places
from scoring.formats.schema import Format, Number

Verdict = Literal["FAIL", "UNVERIFIED", "PASS WITH DEBT", "PASS"]
Band = Literal["Poor", "Fair", "Good", "World-class candidate"]
GateState = Literal["fired", "passed", "unverified", "not_checked"]

DEBT = {"P0", "P1", "P2", "P3"}
SERIOUS = {"P0", "P1"}

OUT_OF_BUDGET = Finding(
    severity="P2",
    title="The audit ran out of time",
    detail="The limit is Rocky's own. It says nothing against the repository.",
    our_limit=True,
)


class AreaResult(Format):
    """`score` is after the evidence ceiling, and `weight` is a share of 100."""

    score: Number | None = None
    weight: Number
    evidence: EvidenceLabel | None = None


class Result(Format):
    score: int | None = None
    band: Band | None = None
    verdict: Verdict
    evidence: EvidenceLabel | None = None
    applicable_weight: int
    areas: dict[str, AreaResult]
    gates: dict[str, GateState]
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]

    def data(self) -> dict[str, Any]:
        """The result as JSON data. Every key is there, so that "no number" reads as `null`."""
        return self.model_dump() | {
            "findings": [finding.model_dump() for finding in self.findings],
            "notes": list(self.notes),
        }


def judge(record: Record) -> Result:
    rules = standard(record.version)
    weight = sum(rule.weight for key, rule in rules.areas.items() if record.areas[key].applicable)
    areas = {
        key: _area(record.areas[key], Fraction(100 * rule.weight, weight or 1), rules)
        for key, rule in rules.areas.items()
    }
    gates = {key: _state(record.gates.get(key), rule) for key, rule in rules.gates.items()}
    findings = record.findings
    if record.budget_exhausted and OUT_OF_BUDGET not in findings:
        findings += (OUT_OF_BUDGET,)

    enough_weight = weight >= rules.least_weight
    verdict = _verdict(gates, findings, enough_weight)
    notes = list(_unverified_notes(record, gates))
    if not enough_weight:
        notes.append(f"The areas that apply weigh {weight}; a number needs {rules.least_weight}.")

    score = band = None
    if enough_weight and verdict != "UNVERIFIED":
        points = (
            Fraction(area.score or 0) * rules.areas[key].weight for key, area in areas.items()
        )
        score = round_half_up(Fraction(sum(points), weight))
        band = _band(score, rules)
        if band == "World-class candidate" and (unmet := list(_unmet(record, areas, gates))):
            band = "Good"
            notes += [f"Not a world-class candidate: {condition}." for condition in unmet]

    labels = [area.evidence for area in areas.values() if area.evidence]
    return Result(
        score=score,
        band=band,
        verdict=verdict,
        evidence=max(labels, key=STRONGEST_FIRST.index, default=None),
        applicable_weight=weight,
        areas=areas,
        gates=gates,
        findings=findings,
        notes=tuple(notes),
    )


def _area(area: Area, share: Fraction, rules: Standard) -> AreaResult:
    if area.score is None or area.evidence is None:
        return AreaResult(weight=Decimal(0))
    capped = min(area.score, Decimal(rules.ceilings[area.evidence]))
    return AreaResult(score=capped, weight=to_places(share, 1), evidence=area.evidence)


def _state(gate: Gate | None, rule: GateRule) -> GateState:
    if gate and gate.outcome != "unavailable":
        too_slow = rule.limit_seconds is not None and (gate.seconds or 0) > rule.limit_seconds
        failed = gate.outcome == "fail" or too_slow
        if failed and gate.evidence == "observed":
            return "fired"
        too_weak = ("estimated", "reviewed") if rule.required else ("estimated",)
        if not failed and gate.evidence not in too_weak:
            return "passed"
    return "unverified" if rule.required else "not_checked"


def _verdict(
    gates: dict[str, GateState], findings: tuple[Finding, ...], enough_weight: bool
) -> Verdict:
    if "fired" in gates.values():
        return "FAIL"
    if "unverified" in gates.values() or not enough_weight:
        return "UNVERIFIED"
    if any(finding.open and finding.severity in DEBT for finding in findings):
        return "PASS WITH DEBT"
    return "PASS"


def _band(score: int, rules: Standard) -> Band:
    if score >= rules.world_class_from:
        return "World-class candidate"
    if score >= rules.good_from:
        return "Good"
    return "Fair" if score >= rules.fair_from else "Poor"


def _unverified_notes(record: Record, gates: dict[str, GateState]) -> Iterator[str]:
    for key in (key for key, state in gates.items() if state == "unverified"):
        match record.gates.get(key):
            case Gate(reason=str(reason)):
                cause = reason.replace("_", " ")
            case Gate(outcome="pass" | "fail", evidence=evidence):
                cause = f"{evidence} evidence does not settle it"
            case _:
                cause = "it was not run"
        yield f"The {key} gate is unverified: {cause}."


def _unmet(
    record: Record, areas: dict[str, AreaResult], gates: dict[str, GateState]
) -> Iterator[str]:
    least = standard(record.version).world_class_least_area
    if others := [key for key, state in gates.items() if state != "passed"]:
        yield f"not every gate passed ({', '.join(others)})"
    if low := [key for key, area in areas.items() if area.score is not None and area.score < least]:
        yield f"not every area reaches {least} ({', '.join(low)})"
    if any(finding.open and finding.severity in SERIOUS for finding in record.findings):
        yield "a P0 or P1 finding is open"
    if gates["quickstart"] != "passed" or record.gates["quickstart"].seconds is None:
        yield "the quickstart has no passing time within its limit"
