"""Whether a tool runs what it downloads.

The sink gives a download an error, so nothing is run. A pipe into an interpreter shows in the trace
all the same. An `eval` does not, so the command is run once more and given a harmless script.
"""

import re
import secrets
from collections.abc import Iterator

from reviews.lab.engine.watch.trace import Process, Trace

# For each kind of interpreter, the options that give it a script or a module to run.
_SCRIPT_OPTIONS = {
    re.compile(r"sh|bash|dash|zsh|ksh|fish"): re.compile(rb"-[a-z]*c"),
    re.compile(r"python[\d.]*"): re.compile(rb"-[A-Za-z]*[cm].*"),
    re.compile(r"node|perl|ruby"): re.compile(rb"-[A-Za-z]*[eEp].*|--(eval|print).*"),
}
# Shells, Python and JavaScript each take this for an order to start the program `1//NUMBER`.
_SCRIPT = '''\
1//NUMBER
1//1;__import__("os").system("1//NUMBER");"""
;(process.getBuiltinModule ?? process.mainModule.require)("child_process").exec("1//NUMBER")
//"""'''


class Canary:
    """A script to give for each download, which leaves a mark in the trace if it is run."""

    def __init__(self) -> None:
        self._hosts: dict[str, str] = {}

    def script_from(self, host: str) -> str:
        number = str(10**15 + secrets.randbelow(10**15))
        self._hosts[number] = host
        return _SCRIPT.replace("NUMBER", number)

    def hosts_run_in(self, trace: Trace) -> set[str]:
        # A tool that downloads its own binary and starts it has given no script to a shell, though
        # a shell falls back on reading the file as one.
        if "ENOEXEC" in trace.errors:
            return set()
        return {self._hosts[name] for name in trace.absent_programs if name in self._hosts}


def feeding_an_interpreter(trace: Trace) -> Iterator[Process]:
    """The processes whose output an interpreter took for its script, through any filters."""
    started = [process for process in trace.processes.values() if process.programs]
    writers: dict[bytes, list[Process]] = {}
    for process in started:
        if (pipe := trace.stream(process, 1)).startswith(b"pipe:"):
            writers.setdefault(pipe, []).append(process)
    pipes = []
    for process in started[1:]:
        pipes += _script_streams(trace, process)
    while pipes:
        for writer in writers.pop(pipes.pop(), []):
            pipes.append(trace.stream(writer, 0))
            yield writer


def _script_streams(trace: Trace, process: Process) -> list[bytes]:
    """The stream that a process reads its script from, if it is an interpreter that does."""
    name = process.programs[-1]
    gives_a_script = next((o for kind, o in _SCRIPT_OPTIONS.items() if kind.fullmatch(name)), None)
    if gives_a_script is None:
        return []
    for word in process.arguments[1:]:
        if word in (b"-", b"/dev/stdin") or (word == b"-s" and name.endswith("sh")):
            break
        if descriptor := re.fullmatch(rb"/dev/fd/(\d+)", word):
            return [trace.stream(process, int(descriptor[1]))]
        if gives_a_script.fullmatch(word) or not word.startswith(b"-"):
            return []
    return [trace.stream(process, 0)]
