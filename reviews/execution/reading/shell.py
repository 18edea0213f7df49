"""Reading a block of shell commands as a person would."""

import re
from collections.abc import Iterator
from itertools import takewhile

from reviews.execution.reading.blocks import Block

MAX_LENGTH = 2000

SHELLS = {"", "sh", "bash", "zsh", "shell", "console", "shell-session", "terminal", "text", "txt"}
WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\S)+""")

_PROMPT = re.compile(r"\s*(?:\([\w.-]+\) ?)?[$%❯>] +")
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
    return list(takewhile(lambda text: not _PROMPT.match(text), lines[1:]))


def commands(block: Block) -> Iterator[tuple[int, str]]:
    """Each command with its line, without prompts, comments or printed output."""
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
