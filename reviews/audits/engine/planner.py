"""Proposes the journey that a newcomer would take. The same files always give the same plan."""

from collections.abc import Iterator
from itertools import groupby, islice

from reviews.audits.engine.planning.development import development_steps
from reviews.audits.engine.planning.first_value import example_steps, find_example
from reviews.execution.planning.install import find_install, install_steps
from reviews.execution.planning.plan import MAX_STEPS, PHASES, SCRATCH, Plan, Step, verified
from reviews.execution.planning.steps import PART_OF_MORE
from reviews.execution.reading.examples import Example, ranked
from reviews.execution.reading.instructions import Instruction, instructions
from reviews.execution.reading.project import Project
from scoring.findings.tree import Tree

MAX_INSTRUCTIONS = 1000
MAX_EXAMPLES = 4
STEPS_PER_PHASE = MAX_STEPS // len(PHASES)


def plan_journey(tree: Tree) -> Plan:
    project = Project(tree)
    told = list(islice(instructions(project), MAX_INSTRUCTIONS))
    install, example = find_install(project, told), find_example(project, told)
    if _is_all_in_one(project, example, install):
        steps, ran = list(example_steps(project, told, example, install=None)), set()
    else:
        steps = list(install_steps(project, told, install))
        ran = {step.command for step in steps if step.folder != SCRATCH and not step.guessed}
        steps += list(_examples(project, told, steps))
    steps += development_steps(project, told, ran=ran)
    return verified(Plan(steps=tuple(_within_limits(steps))), tree)


def _examples(project: Project, told: list[Instruction], install: list[Step]) -> Iterator[Step]:
    best = ranked(project, told)[:MAX_EXAMPLES]
    if not best:
        yield from example_steps(project, told, None, install=install)
    for number, example in enumerate(best):
        for step in example_steps(project, told, example, install=install):
            if number or example.block.path != project.readme:
                step = step.edited(fallback=number or None, caveat=step.caveat or PART_OF_MORE)
            yield step


def _within_limits(steps: list[Step]) -> list[Step]:
    """The last steps of each phase, and as many fallbacks as then fit."""
    phases = groupby(steps, key=lambda step: step.order)
    kept = [step for _, phase in phases for step in list(phase)[-STEPS_PER_PHASE:]]
    while len(kept) > MAX_STEPS:
        last = max(step.fallback for step in kept)
        kept = [step for step in kept if step.fallback < last]
    return kept


def _is_all_in_one(project: Project, example: Example | None, install: Instruction | None) -> bool:
    """Whether the example installs the project, as `make run` may, with no install before it."""
    if not (isinstance(example, Instruction) and project.installs_for_itself(example.command)):
        return False
    if example.words[0] in project.likely_programs:
        return install is None and example.command.startswith("uv run ")
    return install is None or install.block.for_contributors or install.line > example.line
