"""Timed repeats, taken in turns with the baseline's while the machine is quiet."""

import hashlib
import math
import statistics
from collections.abc import Mapping, Sequence, Set
from decimal import Decimal
from itertools import chain
from typing import Any, NamedTuple

from pydantic import StrictBool

from reviews.execution.sandbox.box import Execution
from reviews.lab.engine.benches import Environment
from reviews.lab.engine.forms import EXPECT, TIMEOUT, Input, TableForm
from reviews.lab.engine.judging import Judgement, judge
from reviews.lab.engine.protocol import BasePacket, BaseProtocol, Command, CommandSpec, Repeats
from reviews.lab.engine.report import BaseReport, StepGroup, StepRole
from reviews.lab.engine.session import Session
from reviews.lab.engine.steps.base import Sections, StepKind
from scoring.exact import to_places
from scoring.formats.schema import Format, Number
from scoring.scorecard import fields as f

GROUP = StepGroup("reliability", "Timing", "lab/steps/timing/page.html")
TOOL = StepRole("timing", GROUP)
BASELINE = StepRole("timing_baseline", GROUP, is_the_tool=False)


class TimingSpec(CommandSpec):
    baseline: Command | None = None
    baseline_name: f.Name = ""
    repeats: Repeats = 10


class Timed(Format):
    """The repeats' seconds. Version 1 of the lab kept them also where the machine was `busy`."""

    seconds: tuple[Number, ...]
    baseline_seconds: tuple[Number, ...] = ()
    baseline_name: str = ""
    same_output: StrictBool
    busy: str | None = None

    @property
    def sides(self) -> dict[str, tuple[Decimal, ...]]:
        if self.busy:
            return {}
        baseline = self.baseline_name or "The baseline"
        return {"The tool": self.seconds, baseline: self.baseline_seconds}


class ProtocolKeys(BaseProtocol):
    timing: TimingSpec | None = None


class PacketKeys(BasePacket):
    timing: TimingSpec | None = None


class ReportKeys(BaseReport):
    timing: Timed | None = None


class Timings(StepKind):
    name = "timing"
    roles = [TOOL, BASELINE]
    gives = {"runs"}
    protocol_keys = ProtocolKeys
    packet_keys = PacketKeys
    report_keys = ReportKeys
    form = TableForm(
        main={
            "run": Input("command", "Command to time"),
            "baseline": Input("command", "The same work without the tool"),
            "baseline_name": Input("text", "What the baseline is"),
            "repeats": Input("number", "Repeats", "10"),
        },
        more=EXPECT | TIMEOUT,
    )
    desk_template = "lab/steps/timing/desk.html"
    group = GROUP

    def run(self, session: Session, protocol: ProtocolKeys, packet: PacketKeys | None) -> Sections:
        if protocol.timing:
            return _measure(session, protocol.timing, session.environment, session.environment)
        if not (packet and packet.timing):
            return {}
        timing = packet.timing
        needed = packet.needs(timing.run)
        if needed - protocol.verbs.keys():
            judgement = Judgement(reason="missing_verb")
            session.skip_step(TOOL, "The timed command", timing.run, judgement)
            return {}
        baseline_verbs = packet.baseline.verbs if packet.baseline else {}
        if packet.baseline and not timing.baseline and needed <= baseline_verbs.keys():
            # The same command is the baseline, when its verbs are the baseline's.
            changes = {"baseline": timing.run, "baseline_name": packet.baseline.name}
            timing = timing.model_copy(update=changes)
        ours = Environment(protocol.verbs, in_packet=True)
        theirs = Environment(baseline_verbs, in_packet=True)
        return _measure(session, timing, ours, theirs)

    def is_counted(self, from_the_lab: Set[str], results: Mapping[str, Any]) -> bool:
        has_medians = "performance" in from_the_lab and "subject" in results["performance"]
        return has_medians or "runs" in from_the_lab

    def outcomes(self, report: ReportKeys) -> dict[str, str]:
        runs = report.results.get("runs")
        if not runs:
            return {}
        passed = sum(run["passed"] for run in runs)
        return {"The timed repeats": f"{passed} of {len(runs)} passed"}

    def figures(self, report: ReportKeys) -> dict[str, Sequence[Decimal]]:
        if report.timing is None or report.timing.busy:
            return {}
        return {
            "The tool, median seconds": report.timing.seconds,
            "The baseline, median seconds": report.timing.baseline_seconds,
        }


class _Repeat(NamedTuple):
    passed: bool
    seconds: Decimal
    output_hash: bytes


class _Side:
    """The tool's command or the baseline's. Making one runs its warm-up."""

    def __init__(
        self, session: Session, role: StepRole, label: str, spec: CommandSpec, place: Environment
    ) -> None:
        self._session = session
        self._spec = spec
        self._environment = place
        self.step, _ = session.run_step(role, label, spec, place)
        self.untested_reason: str | None = None

    def repeat(self) -> tuple[_Repeat, Execution]:
        result = self._session.repeat(self.step, self._spec, self._environment, timed=True)
        judgement = judge(result, self._spec.expect)
        self.untested_reason = judgement.reason
        digest = hashlib.sha256(result.stdout).digest()
        return _Repeat(judgement.outcome == "hit", to_places(result.seconds, 4), digest), result.run


class _ToolUntested(Exception):
    """One of the tool's repeats could not be judged, so there is no timing."""


def _measure(
    session: Session, timing: TimingSpec, ours: Environment, theirs: Environment
) -> Sections:
    tool = _Side(session, TOOL, "The timed command", timing, ours)
    if not tool.step.outcome:
        return {}
    sides = [tool]
    if timing.baseline:
        spec = CommandSpec(run=timing.baseline, timeout=timing.timeout)
        baseline = _Side(session, BASELINE, "The timed baseline", spec, theirs)
        if baseline.step.outcome:
            sides.append(baseline)

    repeats = _take_repeats(session, sides, timing.repeats)
    for side in sides:
        if side.untested_reason:
            session.mark_untested(side.step, side.untested_reason)
    if tool.untested_reason:
        return {}

    seconds = [tuple(each.seconds for each in repeats[side] if each.passed) for side in sides]
    has_a_baseline = len(sides) > 1 and not sides[1].untested_reason
    timed = Timed(
        seconds=seconds[0],
        baseline_seconds=seconds[1] if has_a_baseline else (),
        baseline_name=timing.baseline_name or (timing.baseline or "")[:300],
        same_output=len({each.output_hash for each in repeats[tool]}) == 1,
    )
    session.report_keys["timing"] = timed
    sections: Sections = {"runs": []}
    for each in repeats[tool]:
        run = {"passed": True, "value": each.seconds} if each.passed else {"passed": False}
        sections["runs"].append(run)
    if timed.seconds and timed.baseline_seconds:
        sections["performance"] = {
            "subject": statistics.median(timed.seconds),
            "baseline": statistics.median(timed.baseline_seconds),
            "unit": "s",
            "better": "lower",
            "baseline_name": timed.baseline_name,
        }
    return sections


def _take_repeats(session: Session, sides: list[_Side], count: int) -> dict[_Side, list[_Repeat]]:
    """Take each side's repeats while the machine is quiet, or else give it an `untested_reason`."""

    def turn() -> tuple[list[tuple[_Side, _Repeat]], list[Execution]]:
        taken = []
        runs = []
        # Tool, baseline, baseline, tool: neither always runs first.
        for side in (*sides, *reversed(sides)):
            if not side.untested_reason:
                repeat, run = side.repeat()
                taken.append((side, repeat))
                runs.append(run)
            if sides[0].untested_reason:
                raise _ToolUntested
        return taken, runs

    try:
        turns = session.while_quiet(turn, math.ceil(count / 2))
    except _ToolUntested:
        return {}
    if turns is None:
        sides[0].untested_reason = "busy"
        return {}
    taken = list(chain(*turns))
    return {side: [each for whose, each in taken if whose is side][:count] for side in sides}


KIND = Timings()
