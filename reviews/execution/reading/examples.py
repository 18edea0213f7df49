"""A project's examples, in the order in which a reader would try them."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from reviews.execution import samples
from reviews.execution.reading.blocks import Block
from reviews.execution.reading.instructions import Instruction
from reviews.execution.reading.project import Project
from reviews.execution.reading.shell import commands, shown_output
from reviews.execution.reading.snippets import Snippet, snippets

MAX_EXAMPLES = 100

_HELP = re.compile(r" (--help|-h|help|--version|-V)( |$)")
_SOURCE_FILE = r"\b(\w[\w-]{0,60}\.(?:py|[cm]?js))\b"
_RUNS_A_FILE = re.compile(r"(python[\d.]*|node|flask|uvicorn|streamlit) ")
_AN_ERROR = re.compile(r"(?i)(\S+: +)?(\w*error|fatal|traceback)\b ?[:(\[]")
_SHOWS_A_MISTAKE = re.compile(r"(?i)\s*(error|usage|traceback)\b")


@dataclass(frozen=True)
class Program:
    """A snippet to save under a name, with the command that the README then runs it by."""

    snippet: Snippet
    name: str
    command: Instruction

    @property
    def block(self) -> Block:
        return self.snippet.block

    @property
    def typed(self) -> str:
        """The answers that the transcript shows to the snippet's own prompts."""
        answers = []
        for line in shown_output(self.command.block, self.command.line):
            label, _, answer = line.partition(": ")
            asks = rf"""(prompt|input|question)\w*[=(] *['"]{re.escape(label)}"""
            if answer and re.search(asks, self.block.text):
                answers.append(answer)
        return "\n".join(answers)[:1000]


Example = Instruction | Snippet | Program


def ranked(project: Project, told: list[Instruction]) -> list[Example]:
    """Rank the examples: earliest first, among those that run as written and do real work.

    An import, `--help` or a mention in a sentence is among them only if the README shows
    nothing more.
    """
    pages = (project.readme, project.introduction)
    uses = [each for each in told if each.purpose == "use" and each.block.path in pages]
    # A command that is given twice counts where it first stands.
    uses = list({each.command: each for each in reversed(uses)}.values())[::-1]
    found = [with_its_command(project, each) for each in snippets(project)]
    taken = {each.command.block for each in found if isinstance(each, Program)}
    examples: list[Example] = [each for each in uses[:MAX_EXAMPLES] if each.block not in taken]
    examples += found

    def rank(example: Example) -> tuple[int, ...]:
        block = example.block
        if isinstance(example, Instruction):
            blanks = missing(project, told, example)
            depends = not opens_its_block(told, example)
        else:
            snippet = example.snippet if isinstance(example, Program) else example
            blanks = list(snippet.placeholders)
            depends = snippet.is_part_of_more
        unfillable = not all(map(samples.filling, blanks))
        elsewhere = block.path != project.readme
        line = example.line if isinstance(example, Instruction) else block.line
        return _is_idle(example), unfillable, elsewhere, block.for_contributors, depends, line

    real = [each for each in examples if not (_is_trivial(each) or each.block.inline)]
    if all(each.block.for_contributors for each in real):
        return sorted(examples, key=lambda each: (each.block.inline, _is_trivial(each), rank(each)))
    working = [each for each in real if not _is_idle(each)]
    return sorted(working or real, key=rank)


def first_example(project: Project, told: list[Instruction]) -> Example | None:
    return next(iter(ranked(project, told)), None)


def opens_its_block(told: list[Instruction], example: Instruction) -> bool:
    """Whether it is its block's first example. A later one may depend on those before it."""
    return example == next(e for e in told if e.block == example.block and e.purpose == "use")


def shows_an_error(block: Block, line: int) -> bool:
    """Whether a transcript shows the command on this line to fail."""
    printed = shown_output(block, line)
    later = [(number, command) for number, command in commands(block) if number > line]
    if later and later[0][1] == "echo $?":
        return shown_output(block, later[0][0])[:1] != ["0"]
    return any(map(_AN_ERROR.match, printed))


def missing(project: Project, told: list[Instruction], command: Instruction) -> list[str]:
    """Placeholders, and files that neither the checkout nor an earlier command provides."""
    earlier = " ".join(
        each.command
        for each in told
        if each.block == command.block and each.line < command.line and each.purpose == "prepare"
    )
    absent = []
    for word in command.files if command.purpose == "use" else ():
        if word not in earlier and not project.exists(posixpath.join(command.folder, word)):
            absent.append(word)
    return list(dict.fromkeys([*command.placeholders, *absent]))


def _is_idle(example: Example) -> bool:
    return isinstance(example, Snippet) and example.only_defines


def _is_trivial(example: Example) -> bool:
    if isinstance(example, Instruction):
        return bool(_HELP.search(example.command))
    return isinstance(example, Snippet) and example.only_imports


def with_its_command(project: Project, snippet: Snippet) -> Snippet | Program:
    """The snippet as a program, if the block after it runs a file that only it can be."""
    later = project.blocks[project.blocks.index(snippet.block) + 1 :]
    following = next((block for block in later if not block.inline), None)
    if not following or snippet.language in ("pycon", "tsx") or snippet.only_imports:
        return snippet
    programs = list(_programs(project, snippet, following))
    return min(programs, key=lambda each: _is_trivial(each.command), default=snippet)


def _programs(project: Project, snippet: Snippet, block: Block) -> Iterator[Program]:
    titled = re.match(rf"(?:#|//).*?{_SOURCE_FILE}", snippet.block.text)
    for line, command in commands(block):
        if not (_RUNS_A_FILE.match(command) or command.split()[0] in project.executables):
            continue
        if named := re.search(_SOURCE_FILE, command):
            name = named[1]
        elif module := re.search(r" (\w{1,60}):app\b", command):
            name = f"{module[1]}.py"
        elif titled:
            name = titled[1]
        else:
            continue
        is_its_kind = name.endswith(".py") == (snippet.language == "python")
        is_a_mistake = _SHOWS_A_MISTAKE.match("\n".join(shown_output(block, line)))
        if is_its_kind and not (is_a_mistake or project.exists(name)):
            yield Program(snippet, name, Instruction(command, "use", ".", line, block))
