"""What a contributor installs before building or testing."""

import re
import shlex
from collections.abc import Iterator

from reviews.execution.planning import steps
from reviews.execution.planning.install import installs_checkout, preference, set_up_around
from reviews.execution.planning.plan import Quote, Step
from reviews.execution.reading.instructions import Instruction
from reviews.execution.reading.project import Project

_TEST_GROUPS = ("test", "tests", "testing", "dev", "develop", "all")
_TEST_REQUIREMENTS = (
    r"(requirements[-_/.]tests?|tests?[-_/]requirements)\.txt",
    r"(requirements[-_/.]dev\w*|dev[-_/]requirements)\.txt",
)
_ACTIVATE = ". .venv/bin/activate"


def documented(project: Project, told: list[Instruction]) -> list[Step]:
    """The set-up that these instructions give to contributors."""
    installs = [each for each in told if each.purpose == "install" and each.block.for_contributors]
    installs = [each for each in installs if installs_checkout(each) and not is_for_docs(each)]
    if not (chosen := min(installs, key=preference, default=None)):
        return []
    parts = set_up_around(project, told, chosen)
    return [steps.as_told("build", each) for each in parts if not is_for_docs(each)]


def declared(project: Project, test: str, ran: set[str]) -> list[Step]:
    """What the lock files and manifests call for, or else a guess."""
    if re.match("npm|npx|yarn|pnpm|bun|node|corepack", test) or project.is_node:
        done = any(re.match("npm (i|ci)|yarn|pnpm|bun", command) for command in ran)
        return [] if done else steps.npm_dependencies("build", project)
    if any(re.search(r"\[| -r |sync|poetry|make", command) for command in ran):
        return []
    for entry, command in _python_ways(project):
        if entry:
            return [steps.from_manifest("build", command, entry)]
    if not re.search(r"\bpytest\b", test):
        return []
    itself = " -e ." if project.package else ""
    return [Step(phase="build", command=f"pip install pytest{itself}")]


def is_for_docs(told: Instruction) -> bool:
    place = " ".join([told.folder, *told.files, *told.block.headings[-1:]]).lower()
    return bool(re.search(r"\bdoc(s|umentation)?\b", place))


def _python_ways(project: Project) -> Iterator[tuple[Quote | None, str]]:
    """Each command with the entry that calls for it, if the project has that entry."""
    package = project.package if project.uses("python") else None
    group = next((name for name in _TEST_GROUPS if package and name in package.groups), None)
    extra = next((name for name in _TEST_GROUPS if package and name in package.extras), None)
    chosen = f" --group {group}" if group else f" --extra {extra}" if extra else ""

    yield project.quote("uv.lock", r"\Aversion = \d+"), f"uv sync --frozen{chosen} && {_ACTIVATE}"
    poetry = project.quote("pyproject.toml", r"^\[tool\.poetry\.(group\.|dev-)[\w.-]+\]")
    yield poetry, "poetry install --all-extras"
    yield project.quote("pdm.lock", r"^lock_version.*"), "pdm sync --group :all"

    itself = " -e ." if package else ""
    if package and (name := group or extra):
        entry = project.quote(package.path, rf"""^[ \t'"]{{0,40}}{name}['"]? *[=:]""")
        wanted = f". --group {group}" if group else f"'.[{extra}]'"
        yield entry, f"pip install -e {wanted}"
    for path in (*map(project.find, _TEST_REQUIREMENTS), "requirements.txt"):
        is_for_tests = path != "requirements.txt" or project.quote(path, r"^pytest\b")
        if path and is_for_tests:
            entry = project.quote(path, r"^[^\s#].{0,100}")
            yield entry, f"pip install -r {shlex.quote(path)}{itself}"
