"""Harmless values for what an MCP server's settings leave to their reader."""

import re
import shlex

WORK_FOLDER = '"$PWD"'
MADE_UP = "made-up"

_SECRET = re.compile(r"(?i)key|token|secret|password|credential")
_A_BLANK = re.compile(
    r"(?i)^$|[<$…]|\{(?!\s*\")|\.\.\.|^\[[\w -]+\]$|(?<![a-z])(your|xxx+|here)(?![a-z])"
)
_A_PATH = re.compile(r"(?i)[/~%]|\.\.?/|[a-z]:[\\/]|path/to|\$\{?(workspace|(user)?home)")
_NAMES_A_PATH = re.compile(r"(?i)path|dir|folder|root|workspace")
_AN_ADDRESS = re.compile(r"([a-z][\w+]*)://(?:[^/@]*@)?([^/:?]*)(:\d+)?")
_LOOPBACK = ("localhost", "127.0.0.1")


def filled(name: str, value: str) -> str:
    """A value as a word of bash. `name` is its variable, or the option before it.

    No value leads to the home folder or to another host: what a server touched because the draft
    told it to would be held against it.
    """
    is_blank = bool(_A_BLANK.search(value))
    if address := _AN_ADDRESS.match(value):
        if address[2] in _LOOPBACK and not is_blank:
            return shlex.quote(value)
        return f"{address[1]}://localhost{address[3] or ''}"
    if _A_PATH.match(value) or (is_blank and _NAMES_A_PATH.search(f"{name} {value}")):
        ending = re.search(r"\w(\.[A-Za-z]\w{0,6})\Z", value, re.ASCII)
        return f'"$PWD/sample{ending[1]}"' if ending else WORK_FOLDER
    if re.search(r"(?i)host(name)?$", name) and not value.startswith("-"):
        return "localhost"
    if is_blank and re.search(r"(?i)ur[li]|endpoint", f"{name} {value}"):
        return "http://localhost"
    if is_blank or (_SECRET.search(name) and not value.startswith("-")):
        return MADE_UP
    return shlex.quote(value)
