"""Timed repeats, taken in turns with the baseline's, and only believed on a quiet machine."""

import hashlib
import statistics
from collections.abc import Mapping, Sequence, Set
from decimal import Decimal
from typing import Any

from pydantic import StrictBool

from reviews.execution.sandbox.noise import FIXED_JOB, variation, why_busy
from reviews.lab.engine.forms import EXPECT, TIMEOUT, Input, TableForm
from reviews.lab.engine.judging import Judgement, judge
from reviews.lab.engine.protocol import BasePacket, BaseProtocol, Command, CommandSpec, Repeats
from reviews.lab.engine.report import BaseReport, StepGroup, StepRole
from reviews.lab.engine.session import Environment, Session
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
    """The repeats' seconds, also where the machine was too `busy` for them to count."""

    seconds: tuple[Number, ...]
    baseline_seconds: tuple[Number, ...] = ()
    baseline_name: str = ""
    same_output: StrictBool
    busy: str | None = None

    @property
    def sides(self) -> dict[str, tuple[Decimal, ...]]:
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
        if report.timing is None:
            return {}
        return {
            "The tool, median seconds": report.timing.seconds,
            "The baseline, median seconds": report.timing.baseline_seconds,
        }


class _Side:
    """The tool's command or the baseline's, and its repeats. Making one runs its warm-up."""

    def __init__(
        self, session: Session, role: StepRole, label: str, spec: CommandSpec, place: Environment
    ) -> None:
        self._session = session
        self._spec = spec
        self._environment = place
        self.step, _ = session.run_step(role, label, spec, place)
        self.runs: list[tuple[bool, Decimal]] = []
        self.output_hashes: set[bytes] = set()
        self.untested_reason: str | None = None

    @property
    def seconds(self) -> tuple[Decimal, ...]:
        if self.untested_reason:
            return ()
        return tuple(seconds for passed, seconds in self.runs if passed)

    def repeat(self) -> None:
        result = self._session.repeat(self.step, self._spec, self._environment, timed=True)
        judgement = judge(result, self._spec.expect)
        self.untested_reason = judgement.reason
        self.runs.append((judgement.outcome == "hit", to_places(result.seconds, 4)))
        self.output_hashes.add(hashlib.sha256(result.stdout).digest())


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

    busy = _take_round(session, sides, timing.repeats)
    if busy and not tool.untested_reason:
        busy = _take_round(session, sides, timing.repeats)
    for side in sides:
        if side.untested_reason:
            session.mark_untested(side.step, side.untested_reason)
    if tool.untested_reason:
        return {}

    timed = Timed(
        seconds=tool.seconds,
        baseline_seconds=sides[1].seconds if len(sides) > 1 else (),
        baseline_name=timing.baseline_name or (timing.baseline or "")[:300],
        same_output=len(tool.output_hashes) == 1,
        busy=busy,
    )
    session.report_keys["timing"] = timed
    sections: Sections = {"runs": []}
    for passed, seconds in tool.runs:
        run: dict[str, object] = {"passed": passed}
        if passed and not busy:
            run["value"] = seconds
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


def _take_round(session: Session, sides: Sequence[_Side], repeats: int) -> str | None:
    """Take the repeats afresh. Returns why the machine was too busy, if it was."""
    tool = sides[0]
    for side in sides:
        side.runs.clear()
        side.output_hashes.clear()
    probes = [fixed_job(session)]
    for _ in range(repeats):
        for side in sides:
            if not (side.untested_reason or tool.untested_reason):
                side.repeat()
        probes.append(fixed_job(session))
    return why_busy(variation(probes))


def fixed_job(session: Session) -> float:
    """Time a job that never changes, to tell how busy the machine is."""
    return session.time_script(FIXED_JOB)


KIND = Timings()
