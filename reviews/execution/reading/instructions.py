"""The shell commands that a project's documents give, and what each is for."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Literal

from reviews.execution.planning.plan import Quote
from reviews.execution.reading.blocks import Block
from reviews.execution.reading.project import Project
from reviews.execution.reading.shell import MAX_LENGTH, WORD, commands, unwrapped

MAX_INSTRUCTIONS = 1000

Purpose = Literal["prepare", "install", "build", "test", "use"]

_PYTHON = r"python[\d.]*"
_SCRIPT = r"(npm|yarn|pnpm|bun)( run)?"
_TASK = r"(make|just|poe|task)"
_END = r"(?!\S)"
# An environment or a session of another name lints, builds documents or the like.
_OTHER_THAN_TESTS = r"(?!.* (-[efms]|--sessions?)[ =]?(?!py|test|unit|\$|['\"]\$|3)[\w'\"])"
_PURPOSES: dict[Purpose, str] = {
    "prepare": rf"({_PYTHON} -m venv|virtualenv|uv venv|(source|\.) \S*bin/activate"
    rf"|export|mkdir|touch|cp){_END}|(echo|printf|cat) [^|]*>",
    "install": rf"(({_PYTHON} -I?m |uv )?pip[3x]? install|uv (sync|add|tool install)"
    rf"|(poetry|pdm|pipenv) (install|add|sync)|(cargo|go) install|yarn( --[\w-]+)*$"
    rf"|(npm|pnpm|bun|yarn( global)?) (install|i|ci|add|link)"
    rf"|{_TASK} (install|setup|bootstrap|deps|init|venv|sync)\S*"
    rf"|{_PYTHON} setup\.py (install|develop)|(\./)?scripts?/(install|bootstrap)){_END}",
    "test": rf"(?!.*watch)(({_PYTHON} (-\S+ )*-I?m )?(coverage run .*-m )?(pytest|unittest)"
    rf"|py\.test|({_PYTHON} -I?m )?(tox|nox)(?!.* (-l|--list|list|-a)\b){_OTHER_THAN_TESTS}"
    rf"|{_SCRIPT} (t|tests?([:-](ci|unit|node|all|cov\w*))?|unit|cov(er(age)?)?)|node --test"
    rf"|(npx |(pnpm|yarn)( exec)? )(jest|vitest|mocha|ava|tap)|(cargo|go|pdm) test|cargo nextest"
    rf"|{_TASK} (tests?|check|coverage)|{_PYTHON} (\./)?manage\.py test|hatch (run )?test"
    rf"|((ba)?sh )?(\./)?scripts?/test(\.sh)?){_END}",
    "build": rf"({_SCRIPT} (build|compile)|make( (build|all)|$)|{_PYTHON} -m build"
    rf"|(just|cargo|go) build){_END}",
    "use": rf"({_SCRIPT} (start|dev|serve)|make (run|serve|start|dev|demo|up)|(cargo|go) run"
    rf"|(flask|uvicorn|streamlit)(?= )){_END}",
}
NPX = r"npx (?:-y |--yes )?"
# What GitHub fills in, in a workflow.
EXPRESSION = re.compile(r"\$\{\{.*?\}\}")
_PLACEHOLDER = re.compile(
    rf"{EXPRESSION.pattern}|"
    r"<[A-Za-z][\w ./|-]*>|\[[\w .|<>-]+\](?<!\w\[\])(?=\s|$)|\{[\w-]+\}|\S*path/to\S*|\.\.\.|…"
    r"|(?i:\S*\b(?:your|my)[-_]\S+)|\S*example\.(?:com|org)\S*|\bx{3,}\b"
    r"|\$\{?(?!HOME|PWD|PATH)[A-Z_]{3,}\}?"
)
# A row of a table, or of a list of commands with their meanings.
_NOT_A_COMMAND = re.compile(r"\S {3,}[^\s|>-]| \(")
_IN_CAPITALS = re.compile(r"(?!(?:GET|POST|PUT|PATCH|DELETE|HEAD)$)[A-Z][A-Z_]{2,}")
HOST = re.compile(r"[\w.-]+\.(com|org|net|io|dev)(/.*)?")
_FILE = re.compile(r"[\w./~-]*\w\.[A-Za-z]\w{0,4}|[\w.~-]*/[\w./-]*[A-Za-z/]")


@dataclass(frozen=True)
class Instruction:
    """One command. `folder` is where the document's own `cd` commands have led."""

    command: str
    purpose: Purpose
    folder: str
    line: int
    block: Block

    @property
    def quote(self) -> Quote:
        """The command as the document has it, with the prompts of any lines that go on."""
        lines = map(re.escape, self.command.split("\n"))
        written = re.search(r"\n(?: *> ?)?".join(lines), self.block.text)
        text = written[0] if written else self.command
        return Quote(path=self.block.path, line=self.line, text=text)

    @property
    def words(self) -> list[str]:
        """The program and its arguments, without wrappers such as `sudo` or `uv run`."""
        return WORD.findall(unwrapped(self.command))

    @property
    def files(self) -> list[str]:
        """The arguments that look like files to read."""
        words = [word.strip("\"'") for word in self.words]
        return [
            word
            for before, word in pairwise(words)
            if _FILE.fullmatch(word)
            and not HOST.fullmatch(word)
            and not re.fullmatch(r">>?|-[om]|--out\S*|npx", before)
        ]

    @property
    def placeholders(self) -> list[str]:
        """Words that the reader is meant to replace."""
        command = re.sub(r"(?<=[\w.])\[[\w,-]+\]", "", self.command.partition("<<")[0])
        return [*_PLACEHOLDER.findall(command), *filter(_IN_CAPITALS.fullmatch, self.words)]


def instructions(project: Project, blocks: list[Block] | None = None) -> Iterator[Instruction]:
    """Every command with a known purpose, in reading order. By default the documents are read."""
    folder = "."
    section = None
    for block in project.blocks if blocks is None else blocks:
        if block.section != section:
            folder = "."
            section = block.section
        for line, command in commands(block):
            if len(command) > MAX_LENGTH:
                continue
            if entered := re.fullmatch(r"cd +(\S+)", command):
                # Any other folder is the clone itself, or one of the reader's own.
                target = posixpath.normpath(posixpath.join(folder, entered[1]))
                is_clone = project.package and target == project.package.name
                folder = target if project.exists(target) and not is_clone else folder
                continue
            purpose = _purpose(command, block, project)
            if purpose and _applies(project, folder, command):
                yield Instruction(command, purpose, folder, line, block)


def documented_commands(project: Project) -> list[Instruction]:
    return list(islice(instructions(project), MAX_INSTRUCTIONS))


def _applies(project: Project, folder: str, command: str) -> bool:
    """Whether the command's manifest or script is here. A document may mean another project."""
    bare = unwrapped(command)
    if script := re.match(rf"{_SCRIPT} (?:test|t|build|(?P<app>start|dev)){_END}", bare):
        manifest = project.text(posixpath.join(folder, "package.json"))
        return f'"{script["app"] or "scripts"}"' in manifest
    if re.match(r"(uv|poetry|pdm) (sync|install)", bare):
        return project.exists(posixpath.join(folder, "pyproject.toml"))
    return True


def _purpose(command: str, block: Block, project: Project) -> Purpose | None:
    bare = unwrapped(EXPRESSION.sub("$X", command))
    if not bare or (block.inline and " " not in bare and bare not in ("pytest", "tox", "nox")):
        return None
    for purpose, pattern in _PURPOSES.items():
        if re.match(pattern, bare):
            return None if block.inline and purpose == "prepare" else purpose
    # With no names, `(?!)` matches nothing, where an empty pattern would match everything.
    names = "|".join(map(re.escape, project.likely_programs)) or "(?!)"
    modules = "|".join(map(re.escape, project.modules)) or "(?!)"
    own = rf"({NPX})?({names})(@\S+)?|{NPX}({modules})(@\S+)?|{_PYTHON} -m ({modules})\S*"
    if _NOT_A_COMMAND.search(re.sub(r"\\\n\s*|\"[^\"]*\"|'[^']*'", "", bare).partition("\n")[0]):
        return None
    if re.search(rf"(^|\| *)({own}){_END}", bare):
        return "use"
    script = re.match(rf"(?:(?:{_PYTHON}|node|bash|sh) +|(?=\./))([\w./-]+)", bare)
    return "use" if script and project.tree.resolve(script[1]) else None
