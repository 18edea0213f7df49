"""The measurements that an audit can offer to a review, for its editor to confirm."""

from typing import Any

from reviews.audits.engine.gates import seconds_spent
from reviews.audits.engine.outcome import Outcome, StepResult, counted, total
from reviews.execution.planning.plan import CONTRIBUTING, Step
from reviews.execution.sandbox.network.log import Contact
from scoring.exact import to_places


def offer_measurements(outcome: Outcome) -> dict[str, Any]:
    """Sections in the shape of a results file. What was not observed is left out."""
    sections = {
        "install": _install(outcome),
        "docs": _docs(outcome),
        "runs": _runs(outcome) if repeated_command(outcome) else None,
        "safety": _safety(outcome),
    }
    return {name: section for name, section in sections.items() if section}


def repeated_command(outcome: Outcome) -> str | None:
    """The command that the repeats ran, unless it was our own guess."""
    pairs = counted(outcome.plan, outcome.steps)
    examples = [step for step, _ in pairs if step.phase == "first_value"]
    return examples[-1].command if examples and _is_documented(examples[-1]) else None


def install_commands(outcome: Outcome) -> list[str]:
    return _commands(_install_steps(outcome))


def readme_commands(outcome: Outcome) -> list[str]:
    return _commands(_readme_steps(outcome))


def commands_asking_for_hosts(outcome: Outcome) -> dict[str, list[str]]:
    """By the note of each safety finding, the commands of a user's journey that led to it."""
    found: dict[str, list[str]] = {}
    for result in outcome.steps:
        if result.phase not in CONTRIBUTING:
            for contact in result.hosts:
                found.setdefault(_asked_for(contact), []).append(result.command)
    return found


def ran_the_users_journey(outcome: Outcome) -> bool:
    """Whether the tool was run to a first result, so that it had its chance to ask for a host."""
    pairs = counted(outcome.plan, outcome.steps)
    results = [result for step, result in pairs if step.phase not in CONTRIBUTING]
    has_example = any(result.phase == "first_value" for result in results)
    return has_example and all(result.status == "passed" for result in results)


def _commands(results: list[StepResult]) -> list[str]:
    return [result.command for result in results if result.status in ("passed", "failed")]


def _is_documented(step: Step) -> bool:
    """Whether a document gives the command, and not only a manifest."""
    return not step.guessed and all(change.kind != "manifest" for change in step.substitutions)


def _install_steps(outcome: Outcome) -> list[StepResult]:
    """The documented install, without our steps that make the checkout like a registry's copy."""
    pairs = zip(outcome.plan.steps, outcome.steps, strict=True)
    return [result for step, result in pairs if step.phase == "install" and _is_documented(step)]


def _install(outcome: Outcome) -> dict[str, Any] | None:
    gate = outcome.record.gates["install"]
    told = _install_steps(outcome)
    if gate.evidence != "observed" or not told:
        return None
    if gate.outcome == "fail":  # The time until it broke is not the time that an install takes.
        return {"fails_as_written": True}
    minutes = seconds_spent("install", told) / 60
    return {"minutes": to_places(minutes, 2), "fails_as_written": False}


def _readme_steps(outcome: Outcome) -> list[StepResult]:
    return [
        result
        for step, result in counted(outcome.plan, outcome.steps)
        if step.quote and "readme" in step.quote.path.lower() and not step.guessed
    ]


def _docs(outcome: Outcome) -> dict[str, Any] | None:
    results = _readme_steps(outcome)
    wrong = [result.failure for result in results if result.status == "failed"]
    all_passed = results and all(result.status == "passed" for result in results)
    return {"wrong_instructions": wrong} if wrong or all_passed else None


def _runs(outcome: Outcome) -> list[dict[str, Any]]:
    if outcome.busy:
        return [{"passed": run.passed} for run in outcome.repeats]
    return [
        {"passed": True, "value": run.seconds} if run.passed else {"passed": False}
        for run in outcome.repeats
    ]


def _safety(outcome: Outcome) -> dict[str, Any] | None:
    # A quiet log is no finding of safety: a program may ignore the proxy, and fail unseen.
    # What only the tests ask for says nothing of the tool.
    in_tests: list[Contact] = []
    for step in outcome.steps:
        if step.phase in CONTRIBUTING:
            in_tests += step.hosts
    only_in_tests = total(in_tests)
    findings = []
    for contact in outcome.hosts:
        if not contact.registry and contact not in only_in_tests:
            findings.append({"kind": "undisclosed_network", "note": _asked_for(contact)})
    return {"findings": findings} if findings else None


def _asked_for(contact: Contact) -> str:
    return f"Asked for {contact.host} during the audit ({contact.answer})."
