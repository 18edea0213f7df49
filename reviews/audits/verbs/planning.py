"""Which plan an audit follows, and an editor's changes to it.

A change names the step that it replaces, so changes to different steps all land.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from reviews.audits.engine.outcome import Outcome
from reviews.audits.engine.plan import Plan, lost_quotes
from reviews.audits.engine.planner import plan_journey
from reviews.audits.verbs.access import locked_audit, require_can_edit
from reviews.evidence.tree import FolderTree
from reviews.execution.planning.plan import Step
from reviews.models import Audit, Journey, User
from reviews.publishing import blobs
from reviews.publishing.errors import Clash, Conflict, Refused
from reviews.publishing.verbs.common import content_changed, log
from scoring.formats import InputError, jsontext

PLANNED = "Planned from the repository’s own instructions."
PINNED = "The repository’s pinned journey, which ran cleanly at {}."
REPLANNED = "Replanned:"
EDITED = "An editor changed it."


class StepGone(Refused):
    def __init__(self) -> None:
        super().__init__("That step has been changed or removed since. Load the page again.")


def add_step(
    *, audit_id: int, values: Mapping[str, object], source: str = "", actor: User, now: datetime
) -> None:
    """Add a step at the end of its phase. `source` is the file that gives its command."""
    step = _cited(Step.read(values, name="step"), source, audit_id, actor)
    with _steps(audit_id, f"Added {step.command}", actor, now) as steps:
        if step not in steps:
            steps.append(step)


def change_step(
    *,
    audit_id: int,
    index: int,
    was: Step,
    values: Mapping[str, object],
    source: str = "",
    add_if_gone: bool = False,
    actor: User,
    now: datetime,
) -> Step:
    """Returns the new step. A command that leaves its quote is a guess, unless `source` has it."""
    step = _cited(was.edited(**values), source, audit_id, actor)
    with _steps(audit_id, f"Plan › step {index + 1}", actor, now, "edited") as steps:
        if was not in steps and step in steps:  # The same request again.
            return step
        if was not in steps and add_if_gone:
            steps.append(step)
        else:
            steps[_find(steps, index, was, step)] = step
    return step


def fill_placeholder(
    *, audit_id: int, index: int, was: Step, word: str, value: str, actor: User, now: datetime
) -> None:
    step = was.filled(word, value)
    with _steps(audit_id, f"Filled in {word}", actor, now) as steps:
        if step not in steps:
            steps[_find(steps, index, was, step)] = step


def remove_step(*, audit_id: int, index: int, was: Step, actor: User, now: datetime) -> None:
    with _steps(audit_id, f"Removed {was.command}", actor, now) as steps:
        if was not in steps:
            raise StepGone
        del steps[_find(steps, index, was, was)]


def move_step_up(*, audit_id: int, index: int, was: Step, actor: User, now: datetime) -> None:
    """Swap a step with the one before it in its phase, if it is still at `index`."""
    with _steps(audit_id, f"Moved {was.command}", actor, now) as steps:
        if index and steps[index : index + 1] == [was]:
            steps.insert(index - 1, steps.pop(index))


def replace_plan(*, audit_id: int, was: Any, plan: Any, actor: User, now: datetime) -> None:
    """Put a whole plan, as JSON, in place of the one that its writer read."""
    old = Plan.read(was, name="was")
    new = Plan.read(plan, name="plan")
    with _steps(audit_id, "Replaced it as a whole", actor, now) as steps:
        if tuple(steps) not in (old.steps, new.steps):
            raise Clash([Conflict("plan", Plan(steps=tuple(steps)).data(), plan)])
        steps[:] = new.steps


@contextmanager
def _steps(
    audit_id: int, detail: str, actor: User, now: datetime, action: str = "changed the plan"
) -> Iterator[list[Step]]:
    """The plan's steps, to change in place. If they come out the same, nothing is written."""
    with locked_audit(audit_id, actor) as audit:
        if audit.plan is None:
            raise Refused("There is no plan yet. It comes once the files are fetched.")
        before = Plan.model_validate(audit.plan).steps
        steps = list(before)
        yield steps
        steps.sort(key=lambda step: step.order)
        if tuple(steps) != before:
            audit.plan = Plan.read({"steps": steps}, name="plan").data()
            audit.plan_edited = True
            jsontext.check_storable(audit.plan)
            content_changed(audit, action, detail[:300], actor=actor, now=now)


def _find(steps: list[Step], index: int, was: Step, yours: Step) -> int:
    """Where `was` now stands. Raises `Clash` if it was edited, and `StepGone` if that is unsure."""
    here = steps[index] if index < len(steps) else None
    if here == was:
        return index
    if was in steps:
        return steps.index(was)
    # After a removal another step takes its place. Only the quote shows that it is the same one.
    if here and was.quote and (here.quote, here.order) == (was.quote, was.order):
        raise Clash([Conflict("step", here.data(), yours.data())])
    raise StepGone


def _cited(step: Step, source: str, audit_id: int, actor: User) -> Step:
    """The step, quoting its whole command from `source` if that is needed and true."""
    same_source = step.quote is not None and step.quote.path == source
    if not source:
        return step.edited(quote=None)
    if same_source and not step.guessed:
        return step
    audit = Audit.objects.get(pk=audit_id)
    require_can_edit(audit, actor)
    tree = blobs.tree(audit.archive)
    above, found, _ = (tree.text(source) or "").partition(step.command)
    quote = {"path": source, "line": above.count("\n") + 1 if found else 1, "text": step.command}
    folders = [change for change in step.substitutions if change.kind == "folder"]
    cited = step.edited(quote=quote, substitutions=folders)
    if not lost_quotes(Plan(steps=(cited,)), tree):
        return cited
    if same_source:
        return step
    raise InputError(f"{source} does not give this command. Name no file to run it as a guess.")


@dataclass(frozen=True)
class Choice:
    plan: Plan
    note: str
    edited: bool = False


def choose(audit: Audit, tree: FolderTree) -> Choice:
    """The editor's plan or else the pinned one, while its quotes are in the tree; or a new one."""
    if not (kept := _kept(audit)):
        return Choice(plan_journey(tree), PLANNED)
    if not (lost := lost_quotes(kept.plan, tree)):
        return kept
    gone = "; ".join(f"{quote.path} no longer says “{quote.text[:200]}”" for quote in lost)
    return Choice(plan_journey(tree), f"{REPLANNED} {gone}.")


def pin(audit: Audit, outcome: Outcome, *, now: datetime) -> None:
    """Pin the plan of a clean run. A private audit leaves no such trace."""
    if audit.private or not audit.repository or not outcome.pinnable:
        return
    pinned = Journey.objects.filter(repository=audit.repository).first()
    # A review's commit may be an old one, whose journey should not displace today's.
    if pinned and (audit.subject_id or Plan.model_validate(pinned.plan).hash == outcome.plan.hash):
        return
    journey = {"plan": outcome.plan.data(), "edited": audit.plan_edited, "commit": audit.commit}
    Journey.objects.update_or_create(repository=audit.repository, defaults=journey)
    log(audit, "pinned the journey", "Later audits will repeat it.", actor=None, now=now)


def describe(audit: Audit) -> str:
    """Where the audit's plan came from, as readers are told."""
    return f"{audit.plan_note} {EDITED}" if audit.plan_edited else audit.plan_note


def _kept(audit: Audit) -> Choice | None:
    pinned = Journey.objects.filter(repository=audit.repository).first()
    if audit.plan_edited and not (pinned and pinned.plan == audit.plan):
        return Choice(Plan.model_validate(audit.plan), audit.plan_note, edited=True)
    if pinned and (pinned.edited or not Plan.model_validate(pinned.plan).rests_on_a_guess):
        note = PINNED.format(pinned.commit[:12])
        return Choice(Plan.model_validate(pinned.plan), note, pinned.edited)
    return None
