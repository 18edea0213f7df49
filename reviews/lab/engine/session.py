"""Taking a protocol's commands one at a time, and keeping a record of each."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import IO, Any

from reviews.execution.progress import Listener
from reviews.execution.sandbox.box import Execution
from reviews.lab.engine.bench import Bench, Watching, archive
from reviews.lab.engine.judging import Judgement, Seen, in_words, is_timed, judge
from reviews.lab.engine.pipes import KILLED, STOP_AT_A_FAILURE
from reviews.lab.engine.protocol import Expectation, Install, Trial, called
from reviews.lab.engine.recipe import Recipe, Source
from reviews.lab.engine.report import Role, Step
from scoring.exact import to_places

_NOT_THE_TOOL = ("setup", "task_baseline", "timing_baseline", "without")


@dataclass(frozen=True)
class Setting:
    """Where a command runs, and what its verbs mean."""

    fixtures: IO[bytes] | None
    verbs: Mapping[str, str]


class Session:
    def __init__(self, bench: Bench, recipe: Recipe, read: Callable[[str], bytes]) -> None:
        """`read` gives a fixture file by its hash."""
        self.bench, self._recipe, self._read = bench, recipe, read
        self.steps: list[Step] = []
        self.obstacle: str | None = None
        """Why no further command can be judged."""
        self.installed: dict[str, Any] = {}
        self.fixtures: IO[bytes] | None = None
        self.packet_fixtures: IO[bytes] | None = None
        self._counts: Counter[str] = Counter()
        self.listen(Listener())

    def listen(self, listener: Listener[Step]) -> None:
        self.listener, self.bench.on_output = listener, listener.on_output

    def prepare(self) -> None:
        """Build the fixtures, and install the tool. Tasks get the packet's fixtures alone."""
        packet, own = self._recipe.packet, self._recipe.protocol
        if packet:
            self.packet_fixtures = self._build(packet, packet.packet.setup, "The packet’s fixtures")
        self.fixtures = self._build(own, own.protocol.setup, "The protocol’s fixtures")
        if not self.obstacle:
            self._install(own.protocol.install)

    def trial(
        self,
        role: Role,
        label: str,
        trial: Trial,
        setting: Setting,
        *,
        partly: Expectation | None = None,
        claim: str | None = None,
    ) -> tuple[Step, Seen]:
        """Run a command, watched if it is the tool's, and judge it."""
        self.listener.on_start(label)
        key = self.next_id(role)
        seen = self.run(key, trial.run, trial.timeout, setting, self._watching(role, "closely"))
        timed = None
        if is_timed(trial.expect, partly) and not seen.lost and role not in _NOT_THE_TOOL:
            timed = self.run(key, trial.run, trial.timeout, setting, "lightly")
        expected = in_words(trial.expect)
        if partly:
            expected += f". Partly, if i{in_words(partly)[1:]}"
        judged = judge(seen, trial.expect, partly, timed)
        verbs = {name: setting.verbs[name] for name in sorted(called(trial.run, setting.verbs))}
        facts = {"expected": expected, "claim": claim, "verbs": verbs or None}
        step = self.record(key, label, trial.run, judged, timed or seen, **facts)
        return step, seen

    def again(self, step: Step, trial: Trial, setting: Setting, watching: Watching) -> Seen:
        self.listener.on_start(step.label)
        watching = self._watching(step.role, watching)
        return self.run(step.id, trial.run, trial.timeout, setting, watching)

    def run(
        self,
        key: str,
        command: str,
        timeout: Decimal,
        setting: Setting,
        watching: Watching,
        installing: bool = False,
    ) -> Seen:
        if not self.obstacle and not self.bench.lay_out(setting.fixtures):
            self.obstacle = "sandbox" if self.bench.sandbox.seconds_left else "budget"
            self.bench.watched = False
        if self.obstacle:
            return Seen(Execution("lost", None, 0, "", ()), lost=self.obstacle)
        return self.bench.run(
            key, command, timeout, verbs=setting.verbs, watching=watching, installing=installing
        )

    def next_id(self, role: Role) -> str:
        self._counts[role] += 1
        return f"{role}-{self._counts[role]}"

    def record(
        self,
        key: str,
        label: str,
        command: str,
        judged: Judgement,
        seen: Seen | None = None,
        **facts: Any,
    ) -> Step:
        facts |= vars(judged)
        facts["observed"] = judged.observed and self.bench.cleared(judged.observed)
        if seen and seen.run.seconds:
            facts["output"] = self.bench.transcript(seen.run.output)
            facts |= {
                "exit_code": seen.run.code,
                "seconds": to_places(Decimal(seen.run.seconds), 3),
            }
        role = key.rpartition("-")[0]
        step = Step.model_validate(
            {"id": key, "role": role, "label": label, "command": command} | facts
        )
        self.steps.append(step)
        self.listener.on_step(step)
        return step

    def give_up(self, step: Step, reason: str) -> None:
        """Make a step untested after all, since one of its repeats could not be judged."""
        self.steps[self.steps.index(step)] = Step.model_validate(
            step.data() | {"outcome": None, "observed": None, "reason": reason}
        )

    def _watching(self, role: Role, watching: Watching) -> Watching:
        return "no" if role in _NOT_THE_TOOL else watching

    def _build(self, source: Source, setup: str, label: str) -> IO[bytes] | None:
        if self.obstacle or not (source.fixtures or setup.strip()):
            return self.packet_fixtures
        self.listener.on_start(label)
        files = {each.path: (self._read(each.sha256), each.executable) for each in source.fixtures}
        with archive(files) as given:
            is_built = self.bench.lay_out(given, over_the_last=True)
        if setup.strip():
            key = self.next_id("setup")
            script = f"{STOP_AT_A_FAILURE}{setup}"
            seen = self.bench.run(key, script, Decimal(120), watching="no")
            is_built &= seen.run.code in (0, KILLED)
            reason = "registry_login" if seen.run.was_refused else "setup_failed"
            judged = Judgement("hit") if is_built else Judgement(reason=reason)
            self.record(key, label, setup.strip(), judged, seen)
        if not (kept := is_built and self.bench.keep_fixtures()):
            self.obstacle = "setup_failed"
        return kept or None

    def _install(self, install: Install) -> None:
        def take(role: Role, label: str, command: str) -> Step:
            self.listener.on_start(label)
            key, setting = self.next_id(role), Setting(self.fixtures, {})
            seen = self.run(key, command, install.timeout, setting, "closely", installing=True)
            reason = seen.lost or (None if seen.run.passed else seen.hindered(installing=True))
            outcome = Judgement("hit" if seen.run.passed else "miss")
            return self.record(
                key, label, command, Judgement(reason=reason) if reason else outcome, seen
            )

        def steps(label: str) -> Step | None:
            """The first that does not work."""
            taken = (take("install", label.format(n), s) for n, s in enumerate(install.steps, 1))
            return next((step for step in taken if step.outcome != "hit"), None)

        start = len(self.steps)
        failure = first = steps("Install, step {}")
        notes = []
        for fix in install.fixes:
            if (fixed := take("fix", f"Fix: {fix.note}", fix.run)).outcome != "hit":
                failure = fixed
                break
            notes.append(fix.note)
        if first and notes and len(notes) == len(install.fixes):
            failure = steps("Install again, step {}")
        if failure:
            self.obstacle = self.obstacle or "not_installed"
        taken = self.steps[start:]
        if taken and not any(step.reason for step in taken):
            self.installed = {"fails_as_written": bool(first), "manual_fixes": notes}
            if not failure:  # The time until it broke is not the time that an install takes.
                seconds = Decimal(sum(step.seconds or 0 for step in taken))
                self.installed["minutes"] = to_places(seconds / 60, 2)
