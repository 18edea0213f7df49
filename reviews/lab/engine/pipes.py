"""A program that ends because a later one in its pipe stopped reading has not failed.

With `pipefail`, bash says that it has. The trace shows which programs were cut off in that way,
also those that catch the signal and exit with a code of their own, as Python and Node do.
"""

import re
import signal
from collections.abc import Mapping

from reviews.lab.engine.protocol import called
from reviews.lab.engine.watch.trace import Trace

KILLED = 128 + signal.SIGPIPE

# Like `set -e`, except that a script goes on after a program that was cut off.
STOP_AT_A_FAILURE = f"""\
set -eE
trap '[ $? != {KILLED} ] || {{ set +e; trap "set -e; trap - DEBUG" DEBUG; }}' ERR
"""

_QUOTED = re.compile(r"""'[^']*'|\\.|"(?:[^"\\]|\\.)*\"""", re.DOTALL)
_PIPE = re.compile(r"(?<!\|)\|(?!\|)&?\s*")
_BRANCHES = re.compile(r"[^;\n\"]*(?:\|\|(?! *(?:true\b|:))|[;\n]\s*(?:then|do)\b)")
_READS_A_CODE = re.compile(r"\$\?|PIPESTATUS|(?:^|[;&(\n])\s*!\s")
_STOPS_AT_A_FAILURE = re.compile(r"\bset -\w*e")
_NEXT_COMMAND = re.compile(r"[;\n]")


class CodeUnknown(Exception):
    """The command may have gone another way because one of its programs was cut off."""


class Pipes:
    """Corrects exit codes, and remembers how, for the repeats that are timed without a trace."""

    def __init__(self) -> None:
        self._corrected: dict[tuple[str, int], int] = {}

    def exit_code(
        self, command: str, verbs: Mapping[str, str], code: int, trace: Trace | None
    ) -> int:
        """Return the code that it would have if no program were cut off. Raises `CodeUnknown`."""
        bodies = [verbs[name].strip() for name in sorted(called(command, verbs))]
        script = " ".join([*bodies, command.strip()])
        _, *later_parts = _PIPE.split(_QUOTED.sub(_unless_it_runs, script))
        if not later_parts or "+o pipefail" in script:
            return code
        if trace:
            cut_off, failed = trace.codes_in_pipes()
        elif (script, code) in self._corrected:
            return self._corrected[script, code]
        else:
            cut_off = [KILLED] if code == KILLED else []
            failed = []
        if not cut_off:
            return code
        if any(map(_BRANCHES.match, later_parts)) or _READS_A_CODE.search(script):
            raise CodeUnknown
        if code not in cut_off:
            return code
        rest = " ".join(later_parts)
        if "&&" in rest or _STOPS_AT_A_FAILURE.search(script):
            raise CodeUnknown  # What was to come after the pipe did not run.
        if code != KILLED and _NEXT_COMMAND.search(rest):
            raise CodeUnknown  # The code could as well be that of a later command.
        self._corrected[script, code] = failed[-1] if failed else 0
        return self._corrected[script, code]


def _unless_it_runs(quoted: re.Match[str]) -> str:
    """Quoted text holds no pipe of the command's, unless a command is substituted into it."""
    return quoted[0] if quoted[0].startswith('"') and "$(" in quoted[0] else "_"
