"""The shell commands that a project's documents give, and what each is for."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from reviews.audits.engine.blocks import Block
from reviews.audits.engine.plan import Quote
from reviews.audits.engine.project import Project

Purpose = Literal["prepare", "install", "build", "test", "use"]

MAX_LENGTH = 2000

SHELLS = {"", "sh", "bash", "zsh", "shell", "console", "shell-session", "terminal", "text", "txt"}
WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\S)+""")

_PROMPT = re.compile(r"\s*(?:\([\w.-]+\) ?)?[$%❯>] +")
_PIECE = re.compile(r"""(?:"[^"]*"|'[^']*'|\$\([^)]*\)|(?!&&|(?<!\S)#).)+|#.*|&&""", re.DOTALL)
_WRAPPERS = re.compile(r"(\w+=\S* +)*(sudo +)?((uv|poetry|pipenv|pdm) run +|\S*venv/bin/)?")
_PYTHON = r"python[\d.]*"
_SCRIPT = r"(npm|yarn|pnpm)( run)?"
_END = r"(?!\S)"
_PURPOSES: dict[Purpose, str] = {
    "prepare": rf"({_PYTHON} -m venv|virtualenv|uv venv|(source|\.) \S*bin/activate"
    rf"|export|mkdir|touch|cp){_END}|(echo|printf|cat) [^|]*>",
    "install": rf"(({_PYTHON} -m |uv )?pip[3x]? install|uv (sync|add|tool install)"
    rf"|(poetry|pdm|pipenv) (install|add)|(npm|pnpm|yarn( global)?) (install|i|ci|add|link)|yarn$"
    rf"|make (install|setup|bootstrap|deps|init|venv)\S*"
    rf"|{_PYTHON} setup\.py (install|develop)){_END}",
    "test": rf"(({_PYTHON} -m )?(pytest|unittest|tox|nox)|py\.test|{_SCRIPT} (test|t)|node --test"
    rf"|make (tests?|check)|{_PYTHON} (\./)?manage\.py test|hatch (run )?test){_END}",
    "build": rf"({_SCRIPT} (build|compile)|make( (build|all)|$)|{_PYTHON} -m build){_END}",
    "use": rf"({_SCRIPT} (start|dev|serve)|make (run|serve|start|dev|demo|up)"
    rf"|(flask|uvicorn|streamlit)(?= )){_END}",
}
_PLACEHOLDER = re.compile(
    r"<[A-Za-z][\w ./|-]*>|\[[\w .|<>-]+\](?<!\w\[\])(?=\s|$)|\{[\w-]+\}|\S*path/to\S*|\.\.\.|…"
    r"|(?i:\S*\b(?:your|my)[-_]\S+)|\S*example\.(?:com|org)\S*|\bx{3,}\b"
    r"|\$\{?(?!HOME|PWD|PATH)[A-Z_]{3,}\}?"
)
_IN_CAPITALS = re.compile(r"[A-Z][A-Z_]{2,}")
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
        return Quote(path=self.block.path, line=self.line, text=self.command)

    @property
    def words(self) -> list[str]:
        """The program and its arguments, without wrappers such as `sudo` or `uv run`."""
        return WORD.findall(_WRAPPERS.sub("", self.command, count=1))

    @property
    def files(self) -> list[str]:
        """The arguments that look like files to read."""
        words = [word.strip("\"'") for word in self.words]
        return [
            word
            for before, word in pairwise(words)
            if _FILE.fullmatch(word) and before not in (">", ">>", "-o", "--output", "-m", "npx")
        ]

    @property
    def placeholders(self) -> list[str]:
        """Words that the reader is meant to replace."""
        command = re.sub(r"(?<=[\w.])\[[\w,-]+\]", "", self.command.partition("<<")[0])
        return [*_PLACEHOLDER.findall(command), *filter(_IN_CAPITALS.fullmatch, self.words)]


def instructions(project: Project) -> Iterator[Instruction]:
    """Every command with a known purpose, in reading order."""
    folder, section = ".", None
    for block in project.blocks:
        if block.section != section:
            folder, section = ".", block.section
        for line, command in _commands(block):
            if len(command) > MAX_LENGTH:
                continue
            if entered := re.fullmatch(r"cd +(\S+)", command):
                # Any other folder is the clone itself, or one of the reader's own.
                target = posixpath.normpath(posixpath.join(folder, entered[1]))
                is_clone = project.package and target == project.package.name
                folder = target if project.exists(target) and not is_clone else folder
            elif purpose := _purpose(command, block, project):
                yield Instruction(command, purpose, folder, line, block)


def _purpose(command: str, block: Block, project: Project) -> Purpose | None:
    bare = _WRAPPERS.sub("", command, count=1)
    if not bare or (block.inline and " " not in bare and bare != "pytest"):
        return None
    for purpose, pattern in _PURPOSES.items():
        if re.match(pattern, bare):
            return None if block.inline and purpose == "prepare" else purpose
    names = "|".join(map(re.escape, project.executables)) or "(?!)"
    modules = "|".join(map(re.escape, project.modules)) or "(?!)"
    own = rf"(npx (-y )?)?({names})(@\S+)?|npx (-y )?({modules})(@\S+)?|{_PYTHON} -m ({modules})\S*"
    if re.search(rf"(^|\| *)({own}){_END}", bare):
        return "use"
    script = re.match(rf"(?:(?:{_PYTHON}|node|bash|sh) +|(?=\./))([\w./-]+)", bare)
    return "use" if script and project.tree.resolve(script[1]) else None


def _commands(block: Block) -> Iterator[tuple[int, str]]:
    if block.language not in SHELLS:
        return
    lines = block.text.splitlines()
    prompted = any(_PROMPT.match(line) and not line.startswith(">") for line in lines)
    numbered = enumerate(lines, start=block.line)
    for number, line in numbered:
        prompt = _PROMPT.match(line)
        if prompted and not prompt:
            continue
        command = line[prompt.end() :] if prompt else line
        while command.endswith("\\") and (following := next(numbered, None)):
            command += f"\n{following[1]}"
        if heredoc := re.search(r"<<-? *['\"]?(\w+)", command):
            for _, following_line in numbered:
                command += f"\n{following_line}"
                if following_line.strip() == heredoc[1]:
                    yield number, command.strip()
                    break
            continue
        for piece in _PIECE.findall(command[: 2 * MAX_LENGTH]):
            if (piece := piece.strip().removeprefix("\\").strip()) and piece[0] not in "&#":
                yield number, piece
