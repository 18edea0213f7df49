"""Reading a block of shell commands as a person would."""

import re
import shlex
from collections.abc import Iterator
from itertools import takewhile

from reviews.execution.reading.blocks import Block

MAX_LENGTH = 2000
MAX_LINES = 100

SHELLS = {"", "sh", "bash", "zsh", "shell", "console", "shell-session", "terminal", "text", "txt"}
WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\S)+""")

_PROMPT = re.compile(r"\s*(?:\([\w.-]+\) ?)?[$%❯>] +")
# The prompt that a shell shows while a command goes on.
_GOES_ON = re.compile(r" *>(?: |$)")
_HEREDOC = re.compile(r"(?<!<)<<-? *['\"]?(\w+)")
_PIECE = re.compile(r"""(?:"[^"]*"|'[^']*'|\$\([^)]*\)|(?!&&|(?<!\S)#).)+|#.*|&&""", re.DOTALL)
_VALUED = r"--(?:group|only-group|extra|with|python|package|from|resolution|spec)|-p"
_WRAPPERS = re.compile(
    r"(\w+=\S* +)*(sudo +)?(corepack +(?=pnpm|yarn))?"
    rf"(((uv|poetry|pipenv|pdm|pipx) run|uvx) +((?:{_VALUED}) +\S+ +|-\S+ +)*|\S*venv/bin/)?"
)


def unwrapped(command: str) -> str:
    """A command without wrappers such as `sudo` or `uv run`."""
    return _WRAPPERS.sub("", command, count=1)


def shown_output(block: Block, line: int) -> list[str]:
    """What a transcript shows the command on this line to print."""
    lines = block.text.splitlines()[line - block.line :]
    if not _PROMPT.match(lines[0]):
        return []
    _, taken = _whole_command(lines)
    return list(takewhile(lambda text: not _PROMPT.match(text), lines[taken:]))


def commands(block: Block) -> Iterator[tuple[int, str]]:
    """Each command with its line, without prompts, comments or printed output."""
    if block.language not in SHELLS:
        return
    lines = block.text.splitlines()
    prompts = [line for line in lines if _PROMPT.match(line) and not _GOES_ON.match(line)]
    at = 0
    while at < len(lines):
        number = block.line + at
        if prompts and not _PROMPT.match(lines[at]):
            at += 1
            continue
        command, taken = _whole_command(lines[at : at + MAX_LINES])
        at += taken
        if _HEREDOC.search(command):
            yield number, command.strip()
            continue
        for piece in _PIECE.findall(command[: 2 * MAX_LENGTH]):
            if (piece := piece.strip().removeprefix("\\").strip()) and piece[0] not in "&#":
                yield number, piece


def _whole_command(lines: list[str]) -> tuple[str, int]:
    """The command that starts on the first line, without prompts, and how many lines it takes."""
    prompt = _PROMPT.match(lines[0])
    first = lines[0][prompt.end() :] if prompt else lines[0]
    command = first
    taken = 1
    while _is_unfinished(command) and taken < len(lines) and len(command) <= MAX_LENGTH:
        line = lines[taken]
        if goes_on := _GOES_ON.match(line):
            # Indented, or where no prompts are shown, it sends the output to a file.
            is_aligned = prompt and _indent(line) == _indent(lines[0])
            if is_aligned or line[goes_on.end() :].lstrip().startswith("-"):
                line = line[goes_on.end() :]
        command += f"\n{line}"
        taken += 1
    if not _is_unfinished(command) or command.endswith("\\"):
        return command, taken
    # What never ends is prose, or is too long to run. A heredoc's lines are no commands either.
    return ("", len(lines)) if _HEREDOC.search(command) else (first, 1)


def _is_unfinished(command: str) -> bool:
    """Whether a shell would wait for another line."""
    if heredoc := _HEREDOC.search(command):
        return command.rpartition("\n")[2].strip() != heredoc[1]
    if command.endswith("\\") or re.search(r"\A[^|#]+\s\|\Z", command.rpartition("\n")[2]):
        return True
    if not re.search(r"""[\s=]['"]""", command):  # An apostrophe within a word opens nothing.
        return False
    try:
        shlex.split(command, comments=True)
    except ValueError:
        return True
    return False


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
