"""The steps that take a reader through one of the README's examples."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from typing import Any

from reviews.audits.engine.scripts import import_command
from reviews.execution import samples
from reviews.execution.planning import steps
from reviews.execution.planning.install import to_checkout
from reviews.execution.planning.plan import SCRATCH, Quote, Step, Substitution
from reviews.execution.reading.examples import (
    Example,
    Program,
    missing,
    opens_its_block,
    shows_an_error,
)
from reviews.execution.reading.instructions import Instruction
from reviews.execution.reading.project import Project
from reviews.execution.reading.snippets import Snippet, component

FROM_A_SENTENCE = "The command is mentioned in a sentence, and may not be meant to run alone."
PART_OF_MORE = "The example may depend on others, or be part of a larger program."
MAY_SHOW_AN_ERROR = "The example speaks of an error, and may be meant to show one."
WITH_A_SAMPLE = "It is given our made-up sample, which may not be of the kind that it reads."

_SERVES = re.compile(r"\b(run|runserver|serve|server|start|dev|up|uvicorn|listen)\b")
_SNIPPET_SERVES = re.compile(r"\.(listen|serve_forever)\(|app\.run\(")
_MEANT_TO_FAIL = re.compile(r"(?i)(#|//|\"\"\"|/\*)\s*[^\n]*\b(throws?|raises?|fails?|\w*error)\b")
_APART = re.compile(r" (-g|--global|global)(?!\S)|^pipx |^uv tool ")
_NPX_VERSION = re.compile(r"(?<=npx )(?:-y |--yes )?(@?[^@\s]+)@\S+")
_FETCHES_AND_RUNS = re.compile(r"(?:uvx|pipx run) (?:--from \S+ )?([\w-]+)\S*")


def example_steps(
    project: Project,
    told: list[Instruction],
    example: Example | None,
    *,
    install: list[Step] | None,
) -> Iterator[Step]:
    """`install` holds the steps that come before, or is None if the example installs for itself."""
    if example is None:
        yield from _guess(project)
        return
    in_scratch = any(step.folder == SCRATCH for step in install or ())
    if isinstance(example, Instruction):
        is_its_program = example.words[0] in project.executables
        lacks_package = project.is_node and not in_scratch and is_its_program
    else:  # Code cannot load a package that was installed as a program.
        is_apart = any(_APART.search(step.command) for step in install or ())
        lacks_package = is_apart or (project.is_node and not in_scratch)
    if lacks_package:
        command = f"npm install {steps.PACKAGE}" if project.is_node else 'pip install "$CHECKOUT"'
        yield Step(phase="first_value", command=command, folder=SCRATCH)
        in_scratch = True

    folder = SCRATCH if in_scratch else "."
    serves = bool(_SNIPPET_SERVES.search(example.block.text))
    if isinstance(example, Snippet):
        if example.language == "tsx":
            renderer = " react react-dom" if component(example.block.text) else ""
            yield Step(phase="first_value", command=f"npm install esbuild{renderer}", folder=folder)
        yield _snippet_step(example, folder, serves=serves)
    elif isinstance(example, Program):
        yield _snippet_step(example.snippet, folder, saved_as=example.name)
        serves = serves or _serves(example.command)
        yield steps.as_told(
            "first_value", example.command, folder=folder, typed=example.typed, serves=serves
        )
    else:
        yield from _command_steps(project, told, example, in_scratch, installs=install is None)


def _snippet_step(snippet: Snippet, folder: str, **fields: Any) -> Step:
    block = snippet.block
    caveat = None
    if snippet.is_part_of_more:
        caveat = PART_OF_MORE
    elif _MEANT_TO_FAIL.search(block.text):
        caveat = MAY_SHOW_AN_ERROR
    step = steps.from_quote(
        "first_value",
        Quote(path=block.path, line=block.line, text=block.text),
        folder=folder,
        changes=snippet.changes,
        language=snippet.language,
        placeholders=snippet.placeholders,
        caveat=caveat,
        **fields,
    )
    return _with_samples(step)


def _command_steps(
    project: Project,
    told: list[Instruction],
    example: Instruction,
    in_scratch: bool,
    *,
    installs: bool,
) -> Iterator[Step]:
    in_checkout = _needs_checkout(project, example)
    if in_checkout and in_scratch and project.is_node:
        yield from steps.npm_dependencies("first_value", project)
    caveat = None if opens_its_block(told, example) else PART_OF_MORE
    if shows_an_error(example.block, example.line):
        caveat = MAY_SHOW_AN_ERROR
    for each in _commands_around(project, told, example):
        step = steps.as_told(
            "first_value",
            each,
            folder=SCRATCH if in_scratch and not in_checkout else None,
            changes=[_to_our_copy(project, each)],
            placeholders=missing(project, told, each),
            caveat=FROM_A_SENTENCE if each.block.inline else caveat,
            serves=_serves(each),
            installs=installs and each is example,
        )
        yield _with_samples(step)


def _to_our_copy(project: Project, told: Instruction) -> Substitution | None:
    """The change that keeps a command from fetching the registry's copy."""
    if told.purpose == "install":
        return to_checkout(project, told)
    found = _NPX_VERSION.search(told.command) or _FETCHES_AND_RUNS.match(told.command)
    return found and Substitution(kind="checkout", old=found[0], new=found[1])


def _with_samples(step: Step) -> Step:
    for change in filter(None, map(samples.filling, sorted(step.unfilled, key=len, reverse=True))):
        if change.old in step.unfilled:
            step = step.filled(change.old, change.new).edited(caveat=WITH_A_SAMPLE)
    return step


def _commands_around(
    project: Project, told: list[Instruction], example: Instruction
) -> list[Instruction]:
    """The example with what its block prepares before it, and on to any server that it starts."""
    block = [each for each in told if each.block == example.block]
    at = block.index(example)
    before = []
    for each in block[:at]:
        prepares = each.purpose == "prepare" and "venv" not in each.command
        adds_an_extra = each.purpose == "install" and "[" in each.command
        if prepares or (adds_an_extra and to_checkout(project, each)):
            before.append(each)
    after = [each for each in block[at:] if each.purpose == "use"]
    last = next(filter(_serves, after), example)
    on_the_way = after[: after.index(last) + 1]
    return before + ([example] if any(e.placeholders for e in on_the_way) else on_the_way)


def _guess(project: Project) -> Iterator[Step]:
    if "start" in project.node_scripts:
        caveat = steps.FROM_A_MANIFEST
        yield steps.npm_script("first_value", project, "start", caveat=caveat, serves=True)
    elif project.executables:
        command = f"{shlex.quote(project.executables[0])} --help"
        yield Step(phase="first_value", command=command, folder=SCRATCH)
    elif project.modules:
        yield Step(phase="first_value", command=import_command(project), folder=SCRATCH)


def _needs_checkout(project: Project, example: Instruction) -> bool:
    return example.words[0] in ("make", "npm", "yarn", "pnpm", "bun", "cargo", "go") or any(
        project.exists(posixpath.join(example.folder, word))
        for word in (example.words[0], *example.files)
        if word not in project.executables
    )


def _serves(told: Instruction) -> bool:
    words = re.sub(r"(npm|cargo|go) run", r"\1", " ".join(told.words))
    return told.purpose == "use" and bool(_SERVES.search(words))
