"""What a repository's GitHub workflows run."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import yaml

from reviews.evidence.manifests import get
from reviews.execution.reading.blocks import Block
from reviews.execution.reading.instructions import Instruction, instructions
from reviews.execution.reading.project import Project
from reviews.execution.reading.shell import commands

MAX_WORKFLOWS = 30
MAX_JOBS = 100
MAX_SCRIPT = 5000
MAX_STEPS = 60

_ON_ANOTHER_SYSTEM = re.compile(r"(?i)(?<!!= )'(windows|macos)")
_ONLY_PROVIDES_TOOLS = re.compile(r"actions/(checkout|cache)|[\w-]+/(setup|action-setup|install-p)")
_IDLE = re.compile(r"(echo|corepack|cd|ls)\b|.* (--version|-v|freeze|list)$")


@dataclass(frozen=True)
class Job:
    """`told` ends with its first test command, if it has one.

    A job `is_plain` if it needs nothing before that which we leave out, such as a service.
    `options` holds what it asks of each action, with a matrix's values filled in.
    """

    name: str
    told: list[Instruction]
    is_plain: bool
    options: dict[str, list[str]]

    @property
    def runs_tests(self) -> bool:
        return bool(self.told) and self.told[-1].purpose == "test"


def jobs(project: Project) -> Iterator[Job]:
    """The first `MAX_JOBS` jobs, starting with the workflows that are named for testing."""
    return islice(_all_jobs(project), MAX_JOBS)


def _all_jobs(project: Project) -> Iterator[Job]:
    paths = project.find_all(r"\.github/workflows/[^/]+\.ya?ml")[:MAX_WORKFLOWS]
    paths.sort(key=lambda path: not re.search(r"/(tests?|ci|main)\.", path))
    for path in paths:
        workflow = _load(project, path)
        for key, job in get(workflow, "jobs", dict).items():
            yield _job(project, path, key, job, is_plain="defaults" not in workflow)


def _job(project: Project, path: str, key: str, job: Any, *, is_plain: bool) -> Job:
    told: list[Instruction] = []
    options: dict[str, list[str]] = {}
    matrix = get(get(job, "strategy", dict), "matrix", dict)
    if any(get(job, part, dict) for part in ("services", "container", "defaults", "env")):
        is_plain = False
    for source, step in islice(_steps(project, path, job), MAX_STEPS):
        if _ON_ANOTHER_SYSTEM.search(get(step, "if", str)):
            continue
        action = get(step, "uses", str).partition("@")[0]
        for name, value in get(step, "with", dict).items():
            options[f"{action}:{name}"] = _values(value, matrix)
        block = _block(project, source, get(step, "run", str)[:MAX_SCRIPT])
        known = {each.command: each for each in instructions(project, [block])}
        is_plain &= not action or bool(_ONLY_PROVIDES_TOOLS.match(action))
        is_plain &= not (get(step, "working-directory", str) or get(step, "env", dict))
        for _, command in commands(block):
            if not (each := known.get(command)) or each.purpose == "use":
                is_plain &= bool(_IDLE.match(command))
                continue
            told.append(each)
            if each.purpose == "test":
                return Job(get(job, "name", str) or key, told, is_plain, options)
    return Job(get(job, "name", str) or key, told, is_plain, options)


def _steps(project: Project, path: str, job: Any) -> Iterator[tuple[str, Any]]:
    """A job's steps, each with its file. One of the repository's own actions gives its steps."""
    for step in get(job, "steps", list):
        folder = get(step, "uses", str)
        action_file = rf"{re.escape(folder[2:].rstrip('/'))}/action\.ya?ml"
        if folder.startswith("./") and (own := project.find(action_file)):
            inner = get(get(_load(project, own), "runs", dict), "steps", list)
            yield from ((own, each) for each in inner)
        else:
            yield path, step


def _block(project: Project, path: str, script: str) -> Block:
    first = re.escape(script.strip().partition("\n")[0][:200])
    found = project.quote(path, rf"{first}(?= *$)") if first else None
    return Block(path, found.line if found else 1, "sh", script.strip(), ())


def _values(value: Any, matrix: dict[str, Any]) -> list[str]:
    if not isinstance(value, str):
        return []
    if not (named := re.fullmatch(r"\$\{\{ *matrix\.([\w-]+) *\}\}", value)):
        return [value]
    included = (get(row, named[1], str) for row in get(matrix, "include", list))
    return [each for each in (*get(matrix, named[1], list), *included) if isinstance(each, str)]


def _load(project: Project, path: str) -> dict[str, Any]:
    # This loader makes only text, lists and mappings, so a version such as 3.10 keeps its zero.
    with suppress(yaml.YAMLError, RecursionError):
        if isinstance(data := yaml.load(project.text(path), yaml.BaseLoader), dict):
            return data
    return {}
