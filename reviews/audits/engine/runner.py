"""Takes a plan through a sandbox, step by step."""

import re
import shlex
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from reviews.audits.engine import scripts
from reviews.audits.engine.blame import Reason, our_reason, was_hindered
from reviews.audits.engine.gates import GATE_OF, TIMED, seconds_spent
from reviews.audits.engine.outcome import Repeat, StepResult
from reviews.audits.engine.plan import SCRATCH, Plan, Step
from reviews.audits.engine.project import Project
from reviews.evidence.sandbox.box import Execution, Sandbox
from reviews.evidence.sandbox.proxy import Contact
from scoring.dx.standard import standard
from scoring.exact import to_places

PROBE_SECONDS = 15
# A first-value step that was not expected to serve must keep answering this long to count as one.
SURPRISE_SERVER_SECONDS = 10
UNKNOWN_OPTION = "--no-such-option"

_USES_PYTHON = re.compile(r"\b(pip3?|python3?|pytest)\b")


@dataclass(frozen=True)
class Watcher:
    """Callbacks, each given the step's position in the plan. Any may raise to cancel the audit.

    `on_output` also gets an empty text about once a second while anything runs in silence.
    """

    on_start: Callable[[int, Step], None] = lambda index, step: None
    on_output: Callable[[int, str], None] = lambda index, text: None
    on_end: Callable[[int, StepResult], None] = lambda index, result: None


@dataclass
class Observations:
    """What was seen. `probes` holds the runs of `import`, `help`, `version` and `misuse`."""

    steps: list[StepResult] = field(default_factory=list)
    probes: dict[str, Execution] = field(default_factory=dict)
    repeats: list[Repeat] = field(default_factory=list)
    contacts: list[Contact] = field(default_factory=list)


def not_run(step: Step, reason: Reason) -> StepResult:
    return _result(step, status="unverified", reason=reason)


def _result(step: Step, **seen: Any) -> StepResult:
    return StepResult(phase=step.phase, command=step.command, guessed=step.guessed, **seen)


class Runner:
    def __init__(self, sandbox: Sandbox, project: Project, plan: Plan, watcher: Watcher) -> None:
        self._sandbox = sandbox
        self._project = project
        self._plan = plan
        self._watcher = watcher
        self._seen = Observations()
        self._prepared: set[str] = set()
        self._began = time.monotonic()
        self._index = 0

    def run(self, *, repeats: int) -> Observations:
        steps = self._plan.steps
        as_a_user = sum(step.phase in TIMED["quickstart"] for step in steps)
        for index in range(as_a_user):
            self._take(index)
        self._probe()
        for index in range(as_a_user, len(steps)):
            self._take(index)
        if as_a_user and steps[as_a_user - 1].phase == "first_value":
            self._repeat(as_a_user - 1, repeats)
        return self._seen

    def _take(self, index: int) -> None:
        self._index, step = index, self._plan.steps[index]
        if reason := self._obstacle(step):
            result = not_run(step, reason)
        else:
            self._watcher.on_start(index, step)
            result = self._prepare(step) or self._attempt(step)
        self._seen.steps.append(result)
        self._watcher.on_end(index, result)

    def _obstacle(self, step: Step) -> Reason | None:
        for earlier in self._seen.steps:
            if earlier.reason:
                return earlier.reason
            # A broken quickstart does not stop a contributor from building.
            related = earlier.phase == "install" or GATE_OF[earlier.phase] == GATE_OF[step.phase]
            if earlier.status == "failed" and related:
                return "earlier_failure"
        return None if self._sandbox.seconds_left else "budget"

    def _prepare(self, step: Step) -> StepResult | None:
        """Provide what a newcomer would have at hand, off the clock. Returns only a failure."""
        is_python = any(manifest.ecosystem == "python" for manifest in self._project.manifests)
        needs = {
            scripts.MAKE_VIRTUALENV: step.language in ("python", "pycon")
            or _USES_PYTHON.search(step.command)
            or (is_python and not step.installs and not self._seen.steps),
            scripts.PACK: "$PACKAGE" in step.command,
        }
        for script in (script for script, needed in needs.items() if needed):
            if script not in self._prepared:
                self._prepared.add(script)
                run = self._quietly(script)
                if not run.passed:
                    reason: Reason = "missing_tool" if self._sandbox.seconds_left else "budget"
                    return not_run(step, reason).model_copy(update={"output": run.output})
        return None

    def _attempt(self, step: Step) -> StepResult:
        gate = GATE_OF[step.phase]
        limit = standard().gates[gate].limit_seconds
        allowed = None if limit is None else float(limit - seconds_spent(gate, self._seen.steps))
        started = time.monotonic() - self._began
        run = self._sandbox.run(
            scripts.script_for(step),
            timeout=allowed,
            serves_after=_serves_after(step),
            on_output=lambda text: self._watcher.on_output(self._index, text),
        )
        self._seen.contacts += run.contacts
        reason = None if run.passed else self._reason(step, run)
        return _result(
            step,
            status="passed" if run.passed else "unverified" if reason else "failed",
            reason=reason,
            started=_rounded(started),
            seconds=_rounded(run.seconds),
            exit_code=run.code,
            answered=run.ending == "answered",
            output=run.output,
            hosts=run.contacts,
        )

    def _reason(self, step: Step, run: Execution) -> Reason | None:
        earlier = self._plan.steps[: self._index]
        relied_on = [
            other
            for other in earlier
            if other.phase in TIMED[GATE_OF[step.phase]]
            or (other.phase == "install" and other.folder != SCRATCH)
        ]
        # The step may have failed because our guess at what it needs was wrong.
        after_guess = not all(other.can_fire for other in relied_on)
        if run.ending == "timeout":
            if not self._sandbox.seconds_left:
                return "budget"
            reached_all = all(contact.answer == "allowed" for contact in run.contacts)
            if step.can_fire and not after_guess and reached_all:
                return None
        installed = any(other.phase == "install" for other in earlier)
        own = [*self._project.executables, *self._project.modules] if installed else []
        return our_reason(step, run, own=own, after_guess=after_guess)

    def _probe(self) -> None:
        installs = [
            result.status
            for step, result in zip(self._plan.steps, self._seen.steps, strict=False)
            if step.phase == "install" or step.installs
        ]
        if set(installs) != {"passed"}:
            return
        commands = {}
        if self._project.modules:
            commands["import"] = scripts.import_command(self._project)
        for program in map(shlex.quote, self._project.executables[:1]):
            options = {"help": "--help", "version": "--version", "misuse": UNKNOWN_OPTION}
            commands |= {name: f"{program} {option}" for name, option in options.items()}
        for name, command in commands.items():
            if self._sandbox.seconds_left:
                run = self._quietly(scripts.probe_script(command), timeout=PROBE_SECONDS)
                if not was_hindered(run):
                    self._seen.probes[name] = run

    def _repeat(self, index: int, times: int) -> None:
        """Repeats come last, so that they never take budget from a gate."""
        self._index, step = index, self._plan.steps[index]
        if self._seen.steps[index].status == "unverified":
            return
        for _ in range(times):
            if not self._sandbox.seconds_left:
                return
            run = self._quietly(scripts.script_for(step), serves_after=_serves_after(step))
            if run.ending == "timeout" or (not run.passed and self._reason(step, run)):
                return
            self._seen.repeats.append(Repeat(passed=run.passed, seconds=_rounded(run.seconds)))

    def _quietly(
        self, script: str, *, timeout: float | None = None, serves_after: float | None = None
    ) -> Execution:
        run = self._sandbox.run(
            script,
            timeout=timeout,
            serves_after=serves_after,
            on_output=lambda text: self._watcher.on_output(self._index, ""),
        )
        self._seen.contacts += run.contacts
        return run


def _serves_after(step: Step) -> float | None:
    if step.serves:
        return 0
    return SURPRISE_SERVER_SECONDS if step.phase == "first_value" else None


def _rounded(seconds: float) -> Decimal:
    return to_places(Decimal(seconds), 3)
