"""A first protocol: the install that an audit would plan, and the README's own commands."""

import re
import shlex
from collections.abc import Iterator
from itertools import islice

from reviews.execution.planning.install import plan_install
from reviews.execution.planning.plan import SCRATCH, STEPS_PER_PHASE, Step
from reviews.execution.reading.instructions import Instruction, documented_commands
from reviews.execution.reading.project import Project
from reviews.lab.engine import editing
from scoring.findings.tree import Tree

MAX_DRAFTED = 8

_SAMPLE_PATH = re.compile(r"(?<![\w./-])(?:\.?/)?(path/to/[\w./-]*\w)")
# These need a network, a screen, a person or another program's output, or never end.
_CANNOT_BE_TRIED = re.compile(
    r"://|\w@\w|\s\||^(npx|sudo|make|npm|yarn|pnpm)\b"
    r"|(?<![\w-])-{0,2}(remote|serve|server|watch|interactive|init|copy|clipboard|login|mcp)\b"
)


def draft(tree: Tree, packet: str = "") -> str:
    project = Project(tree)
    install = plan_install(project, documented_commands(project)) or []
    steps = [_command(step) for step in install[-STEPS_PER_PHASE:]]
    told = list(islice(_usage(project), MAX_DRAFTED))
    samples = dict.fromkeys(_SAMPLE_PATH.findall("\n".join(each.command for each in told)))
    text = editing.put("version = 1\n", ["packet"], packet or None)
    text = editing.put(text, ["setup"], "\n".join(_made_up(list(samples))) or None)
    text = editing.put(text, ["install"], {"steps": [] if _is_a_skill_pack(project) else steps})
    rows = [
        {"text": f"Run {' '.join(each.command.split())}", "run": _runnable(each)} for each in told
    ]
    return editing.put(text, ["instructions"], rows or None)


def _is_a_skill_pack(project: Project) -> bool:
    """An agent reads such a pack where it lies, so any manifest is no way to install it."""
    return bool(project.find(r"(.*/)?SKILL\.md")) and not project.executables


def _command(step: Step) -> str:
    if step.folder == SCRATCH:
        is_placed = re.match(r"pip3? |npm \S+ (-g|--global) ", step.command)
        return step.command if is_placed else f'cd "$SCRATCH" && {step.command}'
    return f"cd {_in_checkout(step.folder)} && {step.command}"


def _in_checkout(folder: str) -> str:
    return '"$CHECKOUT"' + ("" if folder == "." else f"/{shlex.quote(folder)}")


def _usage(project: Project) -> Iterator[Instruction]:
    seen = set()
    for each in documented_commands(project):
        block = each.block
        if (
            each.purpose == "use"
            and block.path == project.readme
            and not (block.inline or block.for_contributors or each.command in seen)
            and not _CANNOT_BE_TRIED.search(each.command)
            and all(_SAMPLE_PATH.match(word) for word in each.placeholders)
            and all(map(project.exists, _own_files(each)))
        ):
            seen.add(each.command)
            yield each


def _runnable(told: Instruction) -> str:
    """The command, run in the checkout if it names files there, and otherwise in the fixtures."""
    command = _SAMPLE_PATH.sub(r"\1", told.command)
    return f"cd {_in_checkout(told.folder)} && {command}" if _own_files(told) else command


def _own_files(told: Instruction) -> list[str]:
    script = [told.words[0]] if told.words[0].startswith("./") else []
    return [word for word in (*script, *told.files) if not _SAMPLE_PATH.match(word)]


def _made_up(paths: list[str]) -> Iterator[str]:
    """Commands that put a sample wherever the README says `path/to/…`."""
    for path in paths:
        is_file = re.search(r"\.\w+$|file\d*$", path) and not any(f"{path}/" in p for p in paths)
        file = path if is_file else f"{path}/sample.txt"
        yield f"mkdir -p {file.rpartition('/')[0]} && echo 'A made-up sample.' > {file}"
