"""Taking a protocol's commands one at a time, and keeping a record of each."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import IO, Any

from reviews.execution.progress import Listener
from reviews.execution.sandbox.box import Execution
from reviews.lab.engine.bench import Bench, Observing
from reviews.lab.engine.judging import CommandResult, Judgement, in_words, is_timed, judge
from reviews.lab.engine.protocol import CommandSpec, Expectation, called
from reviews.lab.engine.report import Step, StepRole, role_named
from reviews.lab.engine.transcripts import transcript
from reviews.lab.engine.workspace import Workspace
from scoring.exact import to_places


@dataclass(frozen=True)
class Environment:
    """What a command's verbs mean, and whether it gets the packet's fixtures alone."""

    verbs: Mapping[str, str]
    in_packet: bool = False


class Session:
    """The steps of one run. Kinds of step use the methods from `run_step` to `time_script`."""

    def __init__(self, bench: Bench, workspace: Workspace) -> None:
        self.obstacle: str | None = None
        """Why no further command can be judged."""
        self.fixtures: IO[bytes] | None = None
        self.packet_fixtures: IO[bytes] | None = None
        self.report_keys: dict[str, Any] = {}
        """The values of the keys that kinds of step add to the report."""
        self._bench = bench
        self._workspace = workspace
        self._counts: Counter[StepRole] = Counter()
        self.begin({}, Listener())

    def begin(self, verbs: Mapping[str, str], listener: Listener[Step]) -> None:
        """Start an empty list of steps. `verbs` are the protocol's."""
        self.steps: list[Step] = []
        self.environment = Environment(verbs)
        self._listener = listener
        self._bench.on_output = listener.on_output

    def run_step(
        self,
        role: StepRole,
        label: str,
        spec: CommandSpec,
        environment: Environment | None = None,
        *,
        partly: Expectation | None = None,
        claim: str | None = None,
    ) -> tuple[Step, CommandResult]:
        """Run a command in fresh fixtures, observed if it is the tool's. Judge it and record it."""
        environment = environment or self.environment
        self.announce(label)
        step_id = self.next_id(role)
        result = self.execute(step_id, spec, environment, "traced" if role.is_the_tool else "off")
        timed = result
        if role.is_the_tool and is_timed(spec.expect, partly) and not result.lost:
            timed = self.execute(step_id, spec, environment, "untraced")
        expected = in_words(spec.expect)
        if partly:
            expected += f". Partly, if i{in_words(partly)[1:]}"
        judgement = judge(result, spec.expect, partly, timed)
        names = sorted(called(spec.run, environment.verbs))
        verbs = {name: environment.verbs[name] for name in names}
        facts = {"expected": expected, "claim": claim, "verbs": verbs or None}
        return self.record(step_id, label, spec.run, judgement, timed, **facts), result

    def repeat(
        self,
        step: Step,
        spec: CommandSpec,
        environment: Environment | None = None,
        *,
        timed: bool = False,
    ) -> CommandResult:
        """Run a step's command again, and record nothing. If `timed`, strace is left out."""
        self.announce(step.label)
        observing: Observing = "untraced" if timed else "traced"
        if not role_named(step.role).is_the_tool:
            observing = "off"
        return self.execute(step.id, spec, environment or self.environment, observing)

    def skip_step(
        self, role: StepRole, label: str, command: str, judgement: Judgement, **facts: Any
    ) -> None:
        """Record a command that cannot be run."""
        self.record(self.next_id(role), label, command, judgement, **facts)

    def mark_untested(self, step: Step, reason: str) -> None:
        """Withdraw a step's outcome, since one of its repeats could not be judged."""
        changes = {"outcome": None, "observed": None, "reason": reason}
        self.steps[self.steps.index(step)] = Step.model_validate(step.data() | changes)

    def time_script(self, script: str) -> float:
        """Time a script of Rocky's own in the sandbox, and record nothing."""
        return self._bench.run_script(script).seconds

    def announce(self, label: str) -> None:
        self._listener.on_start(label)

    def next_id(self, role: StepRole) -> str:
        self._counts[role] += 1
        return f"{role.name}-{self._counts[role]}"

    def execute(
        self,
        step_id: str,
        spec: CommandSpec,
        environment: Environment,
        observing: Observing,
        *,
        installing: bool = False,
    ) -> CommandResult:
        """Run a command in fresh fixtures, unless there is an obstacle."""
        fixtures = self.packet_fixtures if environment.in_packet else self.fixtures
        if not self.obstacle and not self._workspace.restore(fixtures):
            self.obstacle = "budget" if self._bench.is_out_of_time else "sandbox"
            self._bench.is_fully_observed = False
        if self.obstacle:
            return CommandResult(Execution("lost", None, 0, "", ()), lost=self.obstacle)
        return self._bench.run(
            step_id,
            spec.run,
            spec.timeout,
            verbs=environment.verbs,
            observing=observing,
            installing=installing,
        )

    def record(
        self,
        step_id: str,
        label: str,
        command: str,
        judgement: Judgement,
        result: CommandResult | None = None,
        **facts: Any,
    ) -> Step:
        """Add a step to the list, redacted. `facts` are its other fields."""
        facts |= vars(judgement)
        if judgement.observed:
            facts["observed"] = self._bench.redact(judgement.observed)
        if result and result.seconds:
            facts["output"] = transcript(result.run.output, self._bench.redact)
            facts["exit_code"] = result.run.code
            facts["seconds"] = to_places(result.seconds, 3)
        role = step_id.rpartition("-")[0]
        step = Step(id=step_id, role=role, label=label, command=command, **facts)
        self.steps.append(step)
        self._listener.on_step(step)
        return step
