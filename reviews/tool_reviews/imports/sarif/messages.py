"""A SARIF message as its reader should see it: escapes undone, and arguments filled in."""

import re
from collections.abc import Sequence

MAX_MESSAGE = 2000

_BRACES = re.compile(r"\{\{|\}\}|\{(?P<index>\d{1,3})\}")
_ESCAPE = r"\\(?P<escaped>[\\\[\]])"
_MARKS = re.compile(f"{_ESCAPE}|{_BRACES.pattern}")
# A link to another of the result's locations, which Rocky does not keep. `calls[2](0)` is code.
_LINK = re.compile(r"(?<![\w\\\]])\[((?:\\.|[^\\\[\]])*)\]\(\d+\)")
_WORKFLOW_EXPRESSION = re.compile(r"\$\{\{ ")


def spelled_out(template: str, arguments: Sequence[str]) -> str:
    text = _LINK.sub(r"\1", template[:MAX_MESSAGE])
    has_escaped_braces = arguments or not _has_raw_braces(text)

    def plain(found: re.Match[str]) -> str:
        if found["index"] and int(found["index"]) < len(arguments):
            return arguments[int(found["index"])][:MAX_MESSAGE]
        is_doubled = has_escaped_braces and found[0] in ("{{", "}}")
        return found["escaped"] or (found[0][0] if is_doubled else found[0])

    return _MARKS.sub(plain, text)[:MAX_MESSAGE].strip()


def _has_raw_braces(text: str) -> bool:
    """Whether a message's braces are unescaped, as when a tool quotes code as it is."""
    return bool({"{", "}"} & set(_BRACES.sub("", text)) or _WORKFLOW_EXPRESSION.search(text))
