"""How a contributor builds the checkout and tests it, in the repository's own words."""

import re
from collections.abc import Iterator
from itertools import islice

from reviews.audits.engine.planning import set_up
from reviews.audits.engine.project import AuditedProject
from reviews.execution.planning import steps
from reviews.execution.planning.install import preference
from reviews.execution.planning.plan import Step, Substitution
from reviews.execution.reading.instructions import Instruction
from reviews.execution.reading.workflows import Job, jobs

MAX_WAYS = 3

FROM_AN_ARCHIVE = "This is a published archive, which may lack files that the repository has."
NEEDS_ITS_CI = "Its job in CI has services, settings or steps that we leave out."

_PYTEST_CONFIGS = ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini", "setup.py")
_PYTEST = r"[\w.:\[]{0,20}pytest[\w.\]-]{0,20}"
_TOX_CONFIGS = {
    "tox.ini": r"^\[testenv\]",
    "tox.toml": r"^\[env_run_base\]",
    "pyproject.toml": r"^\[tool\.tox(\.env_run_base)?\]",
    "setup.cfg": r"^\[testenv\]",
}
_NOX_SESSION = r"(?<=^def )(tests?|unit|pytest)(?=\()"
_SELECTS_SOME = re.compile(r"::| -[kmt] |test_\w+|\.(test|spec)\.|test[:-]")


def development_steps(
    project: AuditedProject, told: list[Instruction], *, ran: set[str]
) -> list[Step]:
    """The best way and its fallbacks. The install has run the commands of `ran` in the checkout."""
    ways: dict[tuple[str, ...], list[Step]] = {}
    for way in _ways(project, told, ran):
        # Ways that differ only in how they spell a command are the same way.
        alike = (re.sub(r"python3? -m |(?<=npm )run ", "", step.command) for step in way)
        ways.setdefault(tuple(alike), way)
    planned = []
    for number, way in enumerate(islice(ways.values(), MAX_WAYS)):
        for step in way:
            if project.is_distribution:
                step = step.edited(caveat=step.caveat or FROM_AN_ARCHIVE)
            if step.command not in ran:
                planned.append(step.edited(fallback=number) if number else step)
    return planned


def _ways(project: AuditedProject, told: list[Instruction], ran: set[str]) -> Iterator[list[Step]]:
    # A Python package is built as it is installed, and its documented builds are for releases.
    build = [] if project.uses("python") and not project.is_node else list(_build(project, told))

    def prepared(work: list[Step], near: list[Instruction]) -> list[Step]:
        first = set_up.documented(project, near)
        if not (first or project.installs_for_itself(work[0].command)):
            first = set_up.documented(project, told)
            first = first or set_up.declared(project, work[-1].command, ran)
        return first + work

    found = False
    if project.test_file or not project.is_distribution:
        tests = [each for each in told if each.purpose == "test" and not each.placeholders]
        if chosen := min(tests, key=_test_preference, default=None):
            near = [each for each in told if each.block.section == chosen.block.section]
            before = [each for each in near if each.line < chosen.line]
            yield prepared([*(build or _build(project, before)), _as_told(project, chosen)], near)
        if project.is_node and (script := _npm_test(project)):
            yield prepared([*build, script], [])
        if job := _best_job(project):
            way = _from_ci(project, job)
            has_set_up = any(each.purpose == "install" for each in job.told)
            yield way if has_set_up else prepared(way, [])
        for test in _from_task_files(project):
            found = True
            yield prepared([*build, test], [])
        found = found or bool(chosen or job or _npm_test(project))
    if found:
        return
    if project.test_file and project.test_file.endswith(".py") and _is_python(project):
        yield prepared([*build, Step(phase="test", command="python -m pytest")], [])
    elif build:
        yield prepared(build, [])


def _build(project: AuditedProject, told: list[Instruction]) -> Iterator[Step]:
    builds = [each for each in told if each.purpose == "build" and not set_up.is_for_docs(each)]
    if chosen := min(builds, key=preference, default=None):
        if chosen.words[1:3] != ["-m", "build"]:  # That makes a release, which tests do not need.
            yield steps.as_told("build", chosen)
    elif project.is_node and not project.is_distribution and "build" in project.node_scripts:
        yield steps.npm_script("build", project, "build")


def _test_preference(told: Instruction) -> tuple[bool, ...]:
    return bool(_SELECTS_SOME.search(told.command)), _runs_a_matrix(told), told.block.inline


def _best_job(project: AuditedProject) -> Job | None:
    usable = [job for job in jobs(project) if job.runs_tests and not job.told[-1].placeholders]
    return min(
        usable, key=lambda job: (_test_preference(job.told[-1]), not job.is_plain), default=None
    )


def _from_ci(project: AuditedProject, job: Job) -> list[Step]:
    *before, test = job.told
    kept = [
        each for each in before if not (each.placeholders or re.search("^sudo| -g ", each.command))
    ]
    way = [*(steps.as_told("build", each) for each in kept), _as_told(project, test)]
    if job.is_plain and kept == before:
        return way
    return [step.edited(caveat=NEEDS_ITS_CI) for step in way]


def _from_task_files(project: AuditedProject) -> Iterator[Step]:
    """The commands that a task runner's file gives, and then those that a manifest implies."""

    def entry(
        command: str, path: str | None, pattern: str, caveat: str | None = None
    ) -> list[Step]:
        quote = project.quote(path, pattern)
        return [steps.from_manifest("test", command, quote, caveat=caveat)] if quote else []

    for path, pattern in _TOX_CONFIGS.items():
        yield from entry("tox -e py", path, pattern)
    if session := project.quote("noxfile.py", _NOX_SESSION):
        yield from entry(f"nox -s {session.text}", "noxfile.py", rf"^def {session.text}\(")
    yield from entry("just test", project.justfile, r"^@?test\b(?!-)[^:\n]*:")
    yield from entry("make test", project.makefile, r"^test *:")
    yield from entry("hatch test", "pyproject.toml", r"^\[+tool\.hatch\.envs\.hatch-test")
    implied = steps.FROM_A_MANIFEST
    if project.test_file:
        for path in _PYTEST_CONFIGS:
            yield from entry("python -m pytest", path, _PYTEST, implied)
    if not project.is_node and (script := _npm_test(project)):
        yield script
    yield from entry("cargo test", "Cargo.toml", r"^\[(package|workspace)\]", implied)
    yield from entry("go test ./...", "go.mod", r"^module .+", implied)


def _npm_test(project: AuditedProject) -> Step | None:
    script = project.node_scripts.get("test")
    if script and "no test specified" not in script:
        return steps.npm_script("test", project, "test")
    return None


def _as_told(project: AuditedProject, test: Instruction) -> Step:
    """The documented test step, with tox or nox held to the tests on one Python."""
    change = None
    if _runs_a_matrix(test) and not re.search(r" (-[esft]|--sessions?)", " ".join(test.words)):
        session = project.quote("noxfile.py", _NOX_SESSION)
        only = " -e py" if "tox" in test.words else f" -s {session.text}" if session else ""
        change = Substitution(kind="interpreter", old=test.command, new=test.command + only)
    return steps.as_told("test", test, changes=[change])


def _runs_a_matrix(told: Instruction) -> bool:
    return bool({"tox", "nox"} & set(told.words))


def _is_python(project: AuditedProject) -> bool:
    return project.uses("python") or bool(project.find(r"requirements[\w-]*\.txt|\w+\.py"))
