"""How a contributor sets the checkout up, builds it and tests it."""

import re
import shlex
from collections.abc import Iterator

from reviews.audits.engine.instructions import Instruction
from reviews.audits.engine.plan import MAX_COMMAND, Step
from reviews.audits.engine.planning import steps
from reviews.audits.engine.planning.install import installs_checkout, preference, set_up_around
from reviews.audits.engine.project import Project

_TEST_GROUPS = ("test", "tests", "testing", "dev")
_TEST_REQUIREMENTS = r"(requirements[-_/](dev|tests?)|(dev|tests?)[-_/]requirements)\.txt"
_PYTEST_CONFIGS = ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini", "setup.py")
_PYTEST = r"[\w.:\[]{0,20}pytest[\w.\]-]{0,20}"


def development_steps(project: Project, told: list[Instruction], *, ran: set[str]) -> list[Step]:
    """`ran` holds the commands that the install has already run in the checkout."""
    work = [*_build(project, told), *_test(project, told)]
    if work and not project.installs_for_itself(work[0].command):
        work[:0] = _set_up(project, told, work[-1].command, ran)
    if project.is_distribution:
        work = [step.edited(caveat=step.caveat or steps.FROM_AN_ARCHIVE) for step in work]
    return [step for step in work if step.command not in ran]


def _build(project: Project, told: list[Instruction]) -> Iterator[Step]:
    builds = [each for each in told if each.purpose == "build" and not _is_for_docs(each)]
    if chosen := min(builds, key=preference, default=None):
        if chosen.words[1:3] == ["-m", "build"]:
            yield Step(phase="build", command="pip install build")
        yield steps.as_told("build", chosen)
    elif project.node and "build" in project.node.scripts and not project.is_distribution:
        yield steps.npm_script("build", project, "build")


def _test(project: Project, told: list[Instruction]) -> Iterator[Step]:
    if project.is_distribution and not project.test_file:
        return
    tests = [each for each in told if each.purpose == "test" and not each.placeholders]
    chosen = min(tests, key=lambda each: (_runs_a_matrix(each), each.block.inline), default=None)
    pytest = next(filter(None, (project.quote(path, _PYTEST) for path in _PYTEST_CONFIGS)), None)
    script = project.node.scripts.get("test") if project.node else None
    if chosen and not (_runs_a_matrix(chosen) and pytest):
        yield steps.as_told("test", chosen)
    elif pytest and project.test_file:
        yield steps.from_manifest("test", "python -m pytest", pytest, caveat=steps.FROM_A_MANIFEST)
    elif script and "no test specified" not in script:
        yield steps.npm_script("test", project, "test")
    elif target := project.quote(project.makefile, r"^test *:"):
        yield steps.from_manifest("test", "make test", target)
    elif project.test_file and project.test_file.endswith(".py"):
        yield Step(phase="test", command="python -m pytest")


def _set_up(project: Project, told: list[Instruction], test: str, ran: set[str]) -> list[Step]:
    """What a contributor installs first: as documented, or else as the manifests suggest."""
    installs = [
        each
        for each in told
        if each.purpose == "install"
        and each.block.for_contributors
        and installs_checkout(each)
        and not _is_for_docs(each)
    ]
    if chosen := min(installs, key=preference, default=None):
        parts = set_up_around(project, told, chosen)
        return [steps.as_told("build", each) for each in parts if not _is_for_docs(each)]
    if project.is_node or re.match("npm|yarn|pnpm|node", test):
        done = any(re.match("npm (i|ci)|yarn|pnpm", command) for command in ran)
        return [] if done else steps.npm_dependencies("build", project)
    done = any(re.search(r"\[| -r |sync|poetry|make", command) for command in ran)
    return [] if done else _guess_python_set_up(project, test)


def _guess_python_set_up(project: Project, test: str) -> list[Step]:
    wanted = re.findall(r"\b(?:pytest|tox|nox)\b", test)
    if listed := project.find(_TEST_REQUIREMENTS):
        wanted += ["-r", listed]
    if package := project.package:
        extra = next((name for name in _TEST_GROUPS if name in package.extras), None)
        wanted += next(filter(None, map(package.groups.get, _TEST_GROUPS)), ())
        if wanted or extra:
            wanted += ["-e", f".[{extra}]" if extra else "."]
    command = shlex.join(["pip", "install", *wanted])[:MAX_COMMAND]
    return [Step(phase="build", command=command)] if wanted else []


def _is_for_docs(told: Instruction) -> bool:
    place = " ".join([told.folder, *told.files, *told.block.headings]).lower()
    return bool(re.search(r"\bdoc(s|umentation)?\b", place))


def _runs_a_matrix(told: Instruction) -> bool:
    """tox and nox want several interpreters, and the sandbox has one."""
    return bool({"tox", "nox"} & set(told.words))
