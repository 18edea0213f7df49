"""The first example that a reader of the README would try."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from reviews.audits.engine.instructions import Instruction
from reviews.audits.engine.plan import SCRATCH, Quote, Step, Substitution
from reviews.audits.engine.planning import steps
from reviews.audits.engine.project import Project
from reviews.audits.engine.scripts import import_command
from reviews.audits.engine.snippets import Snippet, snippets

Example = Instruction | Snippet

_SERVES = re.compile(r"\b(run|runserver|serve|server|start|dev|up|uvicorn|listen)\b")
_SNIPPET_SERVES = re.compile(r"\.(listen|serve_forever)\(|app\.run\(")
_GLOBAL = re.compile(r" (-g|--global|global)(?!\S)")
_HELP = re.compile(r" (--help|-h|help|--version)$")
_NPX_VERSION = re.compile(r"(?<=npx )(?:-y )?(@?[^@\s]+)@\S+")


def find_example(project: Project, told: list[Instruction]) -> Example | None:
    """The earliest example, preferring one that can run as written and does real work."""

    def rank(example: Example) -> tuple[int, ...]:
        if isinstance(example, Snippet):
            incomplete, trivial = bool(example.placeholders), example.only_imports
        else:
            incomplete = bool(_missing(project, told, example))
            trivial = bool(_HELP.search(example.command))
        block = example.block
        return incomplete, trivial, block.inline, block.for_contributors, block.line

    uses = [each for each in told if each.purpose == "use" and each.block.path == project.readme]
    # A later command of a block may depend on the ones before it.
    openers = {each.block: each for each in reversed(uses)}
    examples: list[Example] = [*openers.values(), *snippets(project)]
    return min(examples, key=rank, default=None)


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
    if isinstance(example, Snippet):  # It cannot load a package that was installed globally.
        lacks_package = not in_scratch or any(_GLOBAL.search(s.command) for s in install or ())
    else:
        lacks_package = not in_scratch and example.words[0] in project.executables
    if project.is_node and lacks_package:
        yield Step(phase="first_value", command=f"npm install {steps.PACKAGE}", folder=SCRATCH)
        in_scratch = True

    if isinstance(example, Snippet):
        yield _snippet_step(example, SCRATCH if in_scratch else ".")
        return
    in_checkout = _needs_checkout(project, example)
    if in_checkout and in_scratch and project.is_node:
        yield from steps.npm_dependencies("first_value", project)
    for each in _commands_around(told, example):
        version = _NPX_VERSION.search(each.command)
        yield steps.as_told(
            "first_value",
            each,
            folder=SCRATCH if in_scratch and not in_checkout else None,
            change=version and Substitution(kind="checkout", old=version[0], new=version[1]),
            placeholders=_missing(project, told, each),
            caveat=steps.FROM_A_SENTENCE if each.block.inline else None,
            serves=_serves(each),
            installs=install is None and each is example,
        )


def _snippet_step(snippet: Snippet, folder: str) -> Step:
    block = snippet.block
    return steps.from_quote(
        "first_value",
        Quote(path=block.path, line=block.line, text=block.text),
        folder=folder,
        language=snippet.language,
        placeholders=snippet.placeholders,
        serves=bool(_SNIPPET_SERVES.search(block.text)),
    )


def _commands_around(told: list[Instruction], example: Instruction) -> list[Instruction]:
    """The example with what its block prepares before it, and on to any server that it starts."""
    block = [each for each in told if each.block == example.block]
    last = next(filter(_serves, block[block.index(example) :]), example)
    return [
        each
        for each in block[: block.index(last) + 1]
        if each.purpose == "use" or (each.purpose == "prepare" and "venv" not in each.command)
    ]


def _guess(project: Project) -> Iterator[Step]:
    if project.node and "start" in project.node.scripts:
        caveat = steps.FROM_A_MANIFEST
        yield steps.npm_script("first_value", project, "start", caveat=caveat, serves=True)
    elif project.executables:
        command = f"{shlex.quote(project.executables[0])} --help"
        yield Step(phase="first_value", command=command, folder=SCRATCH)
    elif project.modules:
        yield Step(phase="first_value", command=import_command(project), folder=SCRATCH)


def _needs_checkout(project: Project, example: Instruction) -> bool:
    return example.words[0] in ("make", "npm", "yarn", "pnpm") or any(
        project.exists(posixpath.join(example.folder, word))
        for word in (example.words[0], *example.files)
        if word not in project.executables
    )


def _missing(project: Project, told: list[Instruction], command: Instruction) -> list[str]:
    """Placeholders, and files that neither the checkout nor an earlier command provides."""
    earlier = " ".join(
        each.command for each in told if each.block == command.block and each.line < command.line
    )
    absent = [
        word
        for word in (command.files if command.purpose == "use" else ())
        if word not in earlier and not project.exists(posixpath.join(command.folder, word))
    ]
    return list(dict.fromkeys([*command.placeholders, *absent]))


def _serves(told: Instruction) -> bool:
    words = " ".join(told.words).replace("npm run", "npm")
    return told.purpose == "use" and bool(_SERVES.search(words))
