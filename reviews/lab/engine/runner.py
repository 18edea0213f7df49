"""A protocol from start to finish, and the sections of the scorecard that it gives."""

from collections import Counter
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

from reviews.evidence.tree import FolderTree
from reviews.execution.progress import Listener
from reviews.execution.reading.project import Project
from reviews.execution.sandbox.services import Services
from reviews.execution.sandbox.settings import Settings
from reviews.lab.engine import machine
from reviews.lab.engine import recipe as recipes
from reviews.lab.engine.bench import open_bench
from reviews.lab.engine.judging import Judgement, Seen, in_words, judge
from reviews.lab.engine.protocol import AB, Expectation, Packet, Protocol, Task, Timing, Trial
from reviews.lab.engine.recipe import Recipe
from reviews.lab.engine.report import LAB_VERSION, Report, Role, Step, Timed
from reviews.lab.engine.session import Session, Setting
from reviews.lab.engine.timing import Side, time_in_turns

Sections = dict[str, Any]


def run_protocol(
    checkout: Path,
    recipe: Recipe,
    read: Callable[[str], bytes],
    *,
    settings: Settings,
    listener: Listener[Step] | None = None,
) -> Report:
    """`read` gives a fixture file by its hash. Raises `SandboxUnavailable` and `InputError`."""
    protocol, packet = recipe.protocol.protocol, recipe.packet.packet if recipe.packet else None
    services, package = services_of(protocol), Project(FolderTree(checkout)).package
    with open_bench(checkout, settings) as bench:
        bench.begin(services)
        session = Session(bench, recipe, read)
        session.listen(listener or Listener())
        session.prepare()
        described = machine.describe(bench, package.name if package else None)
        own = Setting(session.fixtures, protocol.verbs)
        parts = [
            {"install": session.installed},
            _checks(session, protocol, own),
            _instructions(session, protocol, own),
            _tasks(session, protocol, packet) if packet else {},
        ]
        timing, timed = _timing(session, protocol, packet, own)
        results = _merged([*parts, timing])
        if protocol.ab:
            results["ab"] = _ab(session, protocol.ab, own)
    report = Report(
        results=results,
        observations=tuple(bench.watch.observations),
        untested=tuple(_untested(step) for step in session.steps if step.reason),
        watched=bench.watched,
        steps=tuple(session.steps),
        machine=described,
        timing=timed,
        lab_version=LAB_VERSION,
    )
    return report.disclosing(protocol.disclosed)


def services_of(protocol: Protocol) -> Services:
    return Services(recipes.services(protocol.services), protocol.max_requests or 0)


def _checks(session: Session, protocol: Protocol, setting: Setting) -> Sections:
    rows = []
    for check in protocol.checks:
        label = f"Check of claim {check.claim}"
        step, _ = session.trial(
            "check", label, check, setting, partly=check.partly, claim=check.claim
        )
        if step.outcome:
            row = {"claim": check.claim, "kind": check.kind, "outcome": step.outcome}
            rows.append(row | {"observed": step.observed})
    return {"claim_checks": rows}


def _instructions(session: Session, protocol: Protocol, setting: Setting) -> Sections:
    steps = [session.trial("instruction", i.text, i, setting)[0] for i in protocol.instructions]
    wrong = [step.label for step in steps if step.outcome == "miss"]
    return {"docs": {"wrong_instructions": wrong}} if any(step.outcome for step in steps) else {}


def _tasks(session: Session, protocol: Protocol, packet: Packet) -> Sections:
    def take(role: Role, label: str, task: Task, verbs: dict[str, str]) -> bool | None:
        if (lacks := sorted(packet.needs(task.run) - verbs.keys())) and not session.obstacle:
            judged = Judgement("miss", observed=f"It has no way to {lacks[0].replace('_', ' ')}")
            key, expected = session.next_id(role), in_words(task.expect)
            session.record(key, label, task.run, judged, expected=expected)
            return False
        step, _ = session.trial(role, label, task, Setting(session.packet_fixtures, verbs))
        return step.outcome == "hit" if step.outcome else None

    done, without, baseline = [], [], packet.baseline
    for task in packet.tasks:
        done.append(take("task", task.task, task, protocol.verbs))
        if baseline and not protocol.ab:
            label = f"{task.task}, by {baseline.name}"
            without.append(take("task_baseline", label, task, baseline.verbs))
    if None in done:
        return {}
    attempts = list(zip(packet.tasks, done, strict=True))
    rows = [{"task": task.task, "points": task.points, "done": ok} for task, ok in attempts]
    found: Sections = {"performance": {"packet": rows}}
    if baseline and without and None not in without:
        tasks = [
            {"task": task.task, "alternative": baseline.name, "with": ok, "without": theirs}
            for (task, ok), theirs in zip(attempts, without, strict=True)
        ]
        found["ab"] = {"tasks": tasks}
    samples = Counter((task.sample, ok) for task, ok in attempts if task.sample)
    if len({sample for sample, _ in samples}) == 2:
        found["safety"] = {"scanner": {name: samples[key] for name, key in _CONFUSION.items()}}
    return found


_CONFUSION: dict[str, tuple[Any, bool]] = {
    "tp": ("bad", True),
    "fn": ("bad", False),
    "fp": ("clean", False),
    "tn": ("clean", True),
}


def _timing(
    session: Session, protocol: Protocol, packet: Packet | None, own: Setting
) -> tuple[Sections, Timed | None]:
    """The protocol's own, or else the packet's."""
    timing: Timing | None = protocol.timing or (packet.timing if packet else None)
    if timing is None:
        return {}, None
    ours = theirs = own
    command, name = timing.baseline, timing.baseline_name
    if packet and not protocol.timing:
        if packet.needs(timing.run) - protocol.verbs.keys():
            judged = Judgement(reason="missing_verb")
            session.record(session.next_id("timing"), "The timed command", timing.run, judged)
            return {}, None
        verbs = packet.baseline.verbs if packet.baseline else {}
        ours, theirs = (Setting(session.packet_fixtures, each) for each in (protocol.verbs, verbs))
        if packet.baseline and not command and packet.needs(timing.run) <= verbs.keys():
            command, name = timing.run, packet.baseline.name

    def warmed(role: Role, label: str, trial: Trial, setting: Setting) -> Side:
        return Side(session.trial(role, label, trial, setting)[0], trial, setting)

    tool, baseline = warmed("timing", "The timed command", timing, ours), None
    if command and tool.step.outcome:
        trial = Trial(run=command, timeout=timing.timeout)
        baseline = warmed("timing_baseline", "The timed baseline", trial, theirs)
    return time_in_turns(session, tool, baseline, timing.repeats, name or (command or "")[:300])


def _ab(session: Session, ab: AB, setting: Setting) -> Sections | None:
    roles: dict[Role, str] = {"with": ab.with_tool, "without": ab.without_tool}
    trials = {role: Trial(run=command, timeout=ab.timeout) for role, command in roles.items()}
    steps: dict[Role, Step] = {}
    values: dict[str, list[object]] = {role: [] for role in roles}
    for role, trial in (each for _ in range(ab.repeats) for each in trials.items()):
        if role in steps:
            seen = session.again(steps[role], trial, setting, "closely")
        else:
            steps[role], seen = session.trial(role, f"The A/B, {role} the tool", trial, setting)
        if reason := _why_no_value(seen):
            session.give_up(steps[role], reason)
            return None
        values[role].append(seen.number)
    return {key: value for key in ("metric", "better") if (value := getattr(ab, key))} | values


def _why_no_value(seen: Seen) -> str | None:
    judged = judge(seen, Expectation(at_least=seen.number or Decimal(0)))
    return judged.reason or (None if judged.outcome == "hit" else "failed")


def _merged(parts: list[Sections]) -> Sections:
    """The packet and the timing each give a part of `performance`."""
    results: Sections = {}
    for name, section in (item for part in parts for item in part.items()):
        results[name] = results[name] | section if name in results else section
    return results


def _untested(step: Step) -> dict[str, str]:
    named = {"claim": step.claim} if step.claim else {"what": step.label}
    return named | {"reason": step.reason or "", "step": step.id}
