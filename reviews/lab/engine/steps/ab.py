"""The A/B of numbers: two commands, with the tool and without it, that each print one."""

from collections.abc import Sequence
from decimal import Decimal

from pydantic import Field

from reviews.lab.engine.forms import TIMEOUT, VERIFY, Input, TableForm
from reviews.lab.engine.judging import CommandResult, judge
from reviews.lab.engine.numbers import number_in, shortened
from reviews.lab.engine.protocol import (
    BasePacket,
    BaseProtocol,
    Command,
    Expectation,
    Repeats,
    Seconds,
    VerifiedSpec,
)
from reviews.lab.engine.report import BaseReport, RunDifference, Step, StepGroup, StepRole
from reviews.lab.engine.session import Session
from reviews.lab.engine.steps.base import Sections, StepKind
from scoring.formats.schema import Format
from scoring.scorecard import fields as f
from scoring.scorecard.results import Better
from scoring.scorecard.wording import figure

GROUP = StepGroup("ab", "The A/B")
WITH = StepRole("with", GROUP)
WITHOUT = StepRole("without", GROUP, is_the_tool=False)
_DIRECTIONS = {"lower": "Lower is better", "higher": "Higher is better"}


class ABSpec(Format):
    metric: f.Name = ""
    better: Better | None = None
    with_tool: Command = Field(alias="with")
    without_tool: Command = Field(alias="without")
    verify: Command | None = None
    repeats: Repeats = 5
    timeout: Seconds = Decimal(120)


class ProtocolKeys(BaseProtocol):
    ab: ABSpec | None = None


class ABOfNumbers(StepKind):
    name = "ab"
    roles = [WITH, WITHOUT]
    gives = {"ab"}
    protocol_keys = ProtocolKeys
    form = TableForm(
        main={
            "with": Input("command", "With the tool"),
            "without": Input("command", "Without the tool"),
            **VERIFY,
            "metric": Input("text", "What the last number is"),
            "better": Input("choice", "Direction", "Choose…", _DIRECTIONS),
            "repeats": Input("number", "Repeats", "5"),
            **TIMEOUT,
        }
    )
    desk_template = "lab/steps/ab/desk.html"
    group = GROUP

    def run(self, session: Session, protocol: ProtocolKeys, packet: BasePacket | None) -> Sections:
        ab = protocol.ab
        if ab is None:
            return {}
        section: Sections = {}
        if ab.metric:
            section["metric"] = ab.metric
        if ab.better:
            section["better"] = ab.better
        specs = {
            WITH: VerifiedSpec(run=ab.with_tool, verify=ab.verify, timeout=ab.timeout),
            WITHOUT: VerifiedSpec(run=ab.without_tool, verify=ab.verify, timeout=ab.timeout),
        }
        steps: dict[StepRole, Step] = {}
        for _ in range(ab.repeats):
            for role, spec in specs.items():
                if role in steps:
                    result = session.repeat(steps[role], spec)
                else:
                    label = f"The A/B, {role.name} the tool"
                    steps[role], result = session.run_step(role, label, spec)
                if reason := _why_no_value(result):
                    session.mark_untested(steps[role], reason)
                    return {}
                section.setdefault(role.name, []).append(result.number)
        # A control can show nothing unless every repeat gave the same number.
        if len(set(section["with"])) == 1:
            control = session.control(steps[WITH], specs[WITH])
            if not _why_no_value(control) and control.number == section["with"][0]:
                session.mark_untested(steps[WITH], "holds_without_the_tool")
                return {}
        return {"ab": section}

    def figures(self, report: BaseReport) -> dict[str, Sequence[Decimal]]:
        return {
            "A/B with the tool, median": _values(report, "with"),
            "A/B without it, median": _values(report, "without"),
        }

    def misreadings(self, published: BaseReport, replayed: BaseReport) -> list[RunDifference]:
        if published.lab_version > 1:
            return []
        differences = []
        for step in published.steps:
            old = _values(published, step.role)
            new = _values(replayed, step.role)
            if old and new and old != new and _were_misread(old, new, step.output):
                before = ", ".join(map(shortened, old))
                after = ", ".join(map(shortened, new))
                differences.append(RunDifference(step.label, f"misread as {before}", after))
        return differences


def _why_no_value(result: CommandResult) -> str | None:
    judgement = judge(result, Expectation(at_least=result.number or Decimal(0)))
    if judgement.outcome == "hit":
        return None
    return judgement.reason or "failed"


def _values(report: BaseReport, side: str) -> list[Decimal]:
    return [Decimal(value) for value in report.results.get("ab", {}).get(side, ())]


def _were_misread(published: list[Decimal], replayed: list[Decimal], transcript: str) -> bool:
    # The errors are in the transcript too, so the number may be on any of its lines.
    if published[0] not in map(number_in, transcript.splitlines()):
        return True
    # Only the first repeat has a transcript. Version 1 took the digits after a ninth decimal, or
    # those of an exponent, for the number, which gave one that is far too large.
    if any(len(figure(value).partition(".")[2]) > 9 for value in replayed):
        return True
    largest = max(abs(value) for value in (published[0], *replayed))
    return 0 < 1000 * largest < max(map(abs, published))


KIND = ABOfNumbers()
