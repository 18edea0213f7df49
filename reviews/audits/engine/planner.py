"""Proposes the journey that a newcomer would take. The same files always give the same plan."""

from collections.abc import Iterator
from itertools import groupby

from reviews.audits.engine.plan import Plan, verified
from reviews.audits.engine.planning.development import development_steps
from reviews.audits.engine.planning.first_value import PART_OF_MORE, example_steps
from reviews.audits.engine.project import AuditedProject
from reviews.execution.planning.install import plan_install
from reviews.execution.planning.plan import MAX_STEPS, SCRATCH, STEPS_PER_PHASE, Step
from reviews.execution.reading.examples import first_example, ranked
from reviews.execution.reading.instructions import Instruction, documented_commands
from scoring.findings.tree import Tree

MAX_EXAMPLES = 4


def plan_journey(tree: Tree) -> Plan:
    project = AuditedProject(tree)
    told = documented_commands(project)
    install = plan_install(project, told)
    if install is None:
        steps = list(example_steps(project, told, first_example(project, told), install=None))
    else:
        steps = [*install, *_examples(project, told, install)]
    ran = {step.command for step in install or () if step.folder != SCRATCH and not step.guessed}
    steps += development_steps(project, told, ran=ran)
    return verified(Plan(steps=tuple(_within_limits(steps))), tree)


def _examples(
    project: AuditedProject, told: list[Instruction], install: list[Step]
) -> Iterator[Step]:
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
    kept = []
    for _, phase in groupby(steps, key=lambda step: step.order):
        kept += list(phase)[-STEPS_PER_PHASE:]
    while len(kept) > MAX_STEPS:
        last = max(step.fallback for step in kept)
        kept = [step for step in kept if step.fallback < last]
    return kept
