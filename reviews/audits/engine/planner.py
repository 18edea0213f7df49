"""Proposes the journey that a newcomer would take. The same files always give the same plan."""

from itertools import islice

from reviews.audits.engine.instructions import Instruction, instructions
from reviews.audits.engine.plan import MAX_STEPS, PHASES, SCRATCH, Plan, verified
from reviews.audits.engine.planning.development import development_steps
from reviews.audits.engine.planning.first_value import Example, example_steps, find_example
from reviews.audits.engine.planning.install import find_install, install_steps
from reviews.audits.engine.project import Project
from scoring.findings.tree import Tree

MAX_INSTRUCTIONS = 1000
STEPS_PER_PHASE = MAX_STEPS // len(PHASES)


def plan_journey(tree: Tree) -> Plan:
    project = Project(tree)
    told = list(islice(instructions(project), MAX_INSTRUCTIONS))
    install, example = find_install(project, told), find_example(project, told)
    all_in_one = _is_all_in_one(project, example, install)
    steps = [] if all_in_one else list(install_steps(project, told, install))
    ran = {step.command for step in steps if step.folder != SCRATCH}
    steps += list(example_steps(project, told, example, install=None if all_in_one else steps))
    steps += development_steps(project, told, ran=ran)
    phases = ([step for step in steps if step.phase == phase] for phase in PHASES)
    kept = (step for phase in phases for step in phase[-STEPS_PER_PHASE:])
    return verified(Plan(steps=tuple(kept)), tree)


def _is_all_in_one(project: Project, example: Example | None, install: Instruction | None) -> bool:
    """Whether the example installs the project, as `make run` may, with no install before it."""
    if not (isinstance(example, Instruction) and project.installs_for_itself(example.command)):
        return False
    return install is None or install.block.for_contributors or install.line > example.line
