"""From the steps of a run to the three required gates."""

import glob
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fnmatch import fnmatchcase

from reviews.audits.engine.github import CheckRun, CiEvidence
from reviews.audits.engine.outcome import StepResult, counted
from reviews.audits.engine.plan import Plan
from reviews.execution.planning.plan import Phase
from reviews.execution.reading.instructions import EXPRESSION
from reviews.execution.reading.project import Project
from reviews.execution.reading.workflows import jobs
from scoring.dx.record import Gate

GATE_OF: Mapping[Phase, str] = {
    "install": "install",
    "first_value": "quickstart",
    "build": "build",
    "test": "build",
}
# The phases whose time counts against a gate's limit.
TIMED: Mapping[str, tuple[Phase, ...]] = {
    "install": ("install",),
    "quickstart": ("install", "first_value"),
    "build": ("build", "test"),
}
_SHIPS = re.compile(r"(?i)publish|deploy|release|upload|pypi")


def seconds_spent(gate: str, results: Sequence[StepResult]) -> Decimal:
    times = (step.seconds for step in results if step.seconds and step.phase in TIMED[gate])
    return sum(times, Decimal(0))


def required_gates(
    plan: Plan, results: Sequence[StepResult], ci: CiEvidence | None, project: Project
) -> dict[str, Gate]:
    """Judge the three gates. The commit's CI may pass a build that the sandbox could not settle."""
    pairs = counted(plan, results)
    gates = {key: _gate(key, [result for _, result in pairs]) for key in TIMED}
    for step, result in pairs:
        if step.installs and all(other.phase != "install" for other in results):
            # If it failed, the quickstart gate says so: which half of it broke is not known.
            reason = result.reason or "earlier_failure"
            passed = result.status == "passed"
            gates["install"] = _passed(result, result.seconds) if passed else _unavailable(reason)
    unsettled = gates["build"].outcome == "unavailable" or gates["build"].evidence == "estimated"
    if unsettled and ci and (runs := test_runs(ci, project)):
        output = f"Passed in CI: {', '.join(run.name for run in runs)}"
        gates["build"] = Gate(outcome="pass", evidence="ci_observed", output=output)
    return gates


def test_runs(ci: CiEvidence, project: Project) -> list[CheckRun]:
    """The successful runs of a passing commit that ran tests.

    A run that no workflow accounts for, as on another service, is judged by its name.
    """
    # The job whose name says most is the likeliest.
    known = sorted(jobs(project), key=lambda job: -len(EXPRESSION.sub("", job.name)))

    def ran_tests(run: CheckRun) -> bool:
        if matching := [job for job in known if _is_reported_as(job.name, run.name)]:
            return any(job.runs_tests for job in matching if job.name == matching[0].name)
        return run in ci.test_runs and not _SHIPS.search(run.name)

    passed = [run for run in ci.runs if ci.status == "passed" and run.conclusion == "success"]
    return list(filter(ran_tests, passed))


def _is_reported_as(job: str, check: str) -> bool:
    """GitHub adds a matrix's values after a job's name, and a calling workflow's before it."""
    name = "*".join(map(glob.escape, EXPRESSION.split(job[:300])))
    forms = (name, f"{name} (*)", f"* / {name}", f"* / {name} (*)")
    return any(fnmatchcase(check, form) for form in forms)


def _gate(key: str, results: Sequence[StepResult]) -> Gate:
    steps = [step for step in results if GATE_OF[step.phase] == key]
    for step in steps:
        if step.status == "failed":
            return Gate(outcome="fail", evidence="observed", seconds=seconds_spent(key, results))
        if step.reason:
            return _unavailable(step.reason)
    if not steps or steps[-1].phase != TIMED[key][-1]:
        return _unavailable("no_command_found")
    return _passed(steps[-1], seconds_spent(key, results))


def _passed(last: StepResult, seconds: Decimal | None) -> Gate:
    if last.guessed:
        return Gate(outcome="pass", evidence="estimated", seconds=seconds, reason="guessed")
    return Gate(outcome="pass", evidence="observed", seconds=seconds)


def _unavailable(reason: str) -> Gate:
    return Gate(outcome="unavailable", reason=reason)
