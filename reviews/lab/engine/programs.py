"""The programs that an install puts on the PATH, and the system's own that they may hide."""

import re
import shlex
from pathlib import PurePosixPath

from reviews.execution.sandbox.layout import TOOLS

BASIC = frozenset(
    """
    b2sum base32 base64 basename basenc cat chgrp chmod chown cksum comm cp csplit cut date dd df
    dirname du echo env expand expr factor false fmt fold head id install join link ln ls md5sum
    mkdir mkfifo mktemp mv nice nl nohup nproc numfmt od paste printenv printf pwd readlink realpath
    rm rmdir seq sha1sum sha224sum sha256sum sha384sum sha512sum shred shuf sleep sort split stat
    stdbuf stty sum sync tac tail tee test timeout touch tr true truncate tsort tty uname unexpand
    uniq unlink wc whoami yes grep egrep fgrep sed awk gawk mawk find xargs
    sh bash dash zsh ksh fish
    """.split()  # noqa: SIM905
)
# These would fetch a registry's copy of the tool.
LAUNCHERS = frozenset({"npx", "pnpx", "bunx", "uvx", "pipx"})

_INTERPRETER = re.compile(r"(python|pip|node|npm)[\d.]*")
_SYSTEM = "/usr/bin"


def listing(path: str) -> str:
    """Bash that prints the programs in those folders of a PATH that a tool can write to."""
    script = ""
    for folder in path.split(":"):
        if folder == _SYSTEM:
            script += f"printf '%s\\0' {_SYSTEM}\n"
        elif folder.startswith(("/tmp", "/dev/shm")):
            each = f"for each in {shlex.quote(folder)}/*"
            script += f"""{each}; do [[ -f $each && -x $each ]] && printf '%s\\0' "$each"; done\n"""
    return script


def hiding(listed: list[str]) -> list[str]:
    """The basic programs that one of these is found before. `listed` is what `listing` printed."""
    ahead = listed[: listed.index(_SYSTEM)] if _SYSTEM in listed else listed
    return sorted(BASIC.intersection(PurePosixPath(path).name for path in ahead))


def of_the_tool(listed: list[str]) -> set[str]:
    """The names of those that the install brought, other than a language's own."""
    names = set()
    for path in listed:
        name = PurePosixPath(path).name
        if not (path == _SYSTEM or path.startswith(TOOLS) or _INTERPRETER.fullmatch(name)):
            names.add(name)
    return names
