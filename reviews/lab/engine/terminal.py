"""What earlier commands left in the shell. It is kept outside the sandbox, where no tool writes."""

import re
import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

# A script may be at most 128 kB, and starts with this.
MAX_CHARACTERS = 40_000

Keeps = Literal["variables", "everything"]

# Bash sets these itself, or runs their values as code.
_NOT_KEPT = (
    "_|BASH*|COMP_*|DIRSTACK|ENV|EPOCH*|EUID|FUNCNAME|GROUPS|HISTCMD|LINENO|OLDPWD|PIPESTATUS|PPID"
    "|PWD|RANDOM|SECONDS|SHELLOPTS|SHLVL|SRANDOM|UID|each"
)
_FOR_EACH = "for each in $(compgen {0}); do case $each in {1}) ;; *) {2};; esac; done"
# Only builtins, so that saving is never taken for something that the tool ran.
_SAVE: dict[Keeps, str] = {
    "variables": _FOR_EACH.format("-e", _NOT_KEPT, r'''printf '%s=%s\0' "$each" "${!each}"'''),
    "everything": _FOR_EACH.format("-v", _NOT_KEPT, 'declare -p "$each"')
    + r"""; printf 'cd %q\n' "$PWD"; alias; printf '\0'; declare -f""",
}


@dataclass(frozen=True)
class Terminal:
    variables: Mapping[str, str] = field(default_factory=dict)
    """What an install exported. They are values alone, so an install can leave no code here."""
    definitions: str = ""
    """Bash that brings back earlier instructions' folder, variables, aliases and functions."""

    @property
    def restore(self) -> str:
        lines = [f"export {name}={shlex.quote(value)}" for name, value in self.variables.items()]
        if self.definitions:
            lines.append(f"eval {shlex.quote(self.definitions)} 2>/dev/null")
        return "\n".join(lines)

    def after(self, keeps: Keeps, saved: str, ours: Collection[str]) -> "Terminal":
        """The terminal that `save` described. `ours` are variables that each command gets anew."""
        if not saved:  # The command replaced its shell, or our trap.
            return self
        if keeps == "everything":
            most, _, functions = saved.partition("\0")
            for definitions in (most + functions, most):
                if len(definitions) <= MAX_CHARACTERS:
                    return Terminal(self.variables, definitions)
            return self
        variables = {}
        for entry in saved[:MAX_CHARACTERS].split("\0")[:-1]:
            name, _, value = entry.partition("=")
            if re.fullmatch(r"(?!BASH|ENV$|SHELLOPTS$)[A-Za-z_]\w*", name, re.ASCII):
                variables[name] = value
        return Terminal({name: variables[name] for name in variables if name not in ours})


def save(keeps: Keeps, path: str) -> str:
    """Bash that writes the shell's state to a file."""
    return f"{{ {_SAVE[keeps]}; }} > {path}"
