"""The measurements that an audit can offer to a review, for its editor to confirm."""

from typing import Any

from reviews.audits.engine.outcome import Outcome
from scoring.exact import to_places


def offer_measurements(outcome: Outcome) -> dict[str, Any]:
    """Sections in the shape of a results file. What was not observed is left out."""
    sections = {
        "install": _install(outcome),
        "docs": _docs(outcome),
        "runs": [
            {"passed": repeat.passed, "value": repeat.seconds}
            if repeat.passed
            else {"passed": False}
            for repeat in outcome.repeats
            if repeated_command(outcome)
        ],
        "safety": _safety(outcome),
    }
    return {name: section for name, section in sections.items() if section}


def repeated_command(outcome: Outcome) -> str | None:
    """The command that the repeats ran, unless it was our own guess."""
    examples = [step for step in outcome.plan.steps if step.phase == "first_value"]
    return examples[-1].command if examples and not examples[-1].guessed else None


def _install(outcome: Outcome) -> dict[str, Any] | None:
    gate = outcome.record.gates["install"]
    steps = [step for step in outcome.plan.steps if step.phase == "install"]
    if gate.evidence != "observed" or gate.seconds is None or not steps or not steps[-1].can_fire:
        return None
    if gate.outcome == "fail":  # The time until it broke is not the time that an install takes.
        return {"fails_as_written": True}
    return {"minutes": to_places(gate.seconds / 60, 2), "fails_as_written": False}


def _docs(outcome: Outcome) -> dict[str, Any] | None:
    results = [
        result
        for step, result in zip(outcome.plan.steps, outcome.steps, strict=True)
        if step.quote and "readme" in step.quote.path.lower() and not step.guessed
    ]
    wrong = [result.failure for result in results if result.status == "failed"]
    all_passed = results and all(result.status == "passed" for result in results)
    return {"wrong_instructions": wrong} if wrong or all_passed else None


def _safety(outcome: Outcome) -> dict[str, Any] | None:
    # A quiet log is no finding of safety: a program may ignore the proxy, and fail unseen.
    findings = [
        {
            "kind": "undisclosed_network",
            "note": f"Asked for {contact.host} during the audit ({contact.answer}).",
        }
        for contact in outcome.hosts
        if not contact.registry
    ]
    return {"findings": findings} if findings else None
