"""Reading strace's account of one command: its processes, their pipes and their errors."""

import codecs
import posixpath
import re
import signal
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from reviews.execution.sandbox.network.names import is_the_sandboxs_own

# Opening files is not traced: it would slow every tool, and inotify misses no read of a decoy.
# Nor is connecting, which the sandbox itself sees.
_CALLS = "execve,chdir,ptrace,sendto,sendmsg,sendmmsg,?dup2,dup3,clone,?clone3,?fork,?vfork"
_CALLS_THAT_MAY_FAIL = "%file,read,write,mmap,mremap"
_OPTIONS = ("-f", "--seccomp-bpf", "-qyx", "-s1024", "--signal=!CHLD")
NO_INPUT = "no input"
NO_PTRACE = "no ptrace"
MAX_PROCESSES = 500_000
MAX_LINE = 4 * 1024**2

_LINE = re.compile(rb"(\d+) +(?:<\.\.\. \w+ resumed>)?(.*)")
_END = re.compile(rb"\+\+\+ (?:exited with (\d+)|killed by (\w+))")
_STRING = re.compile(rb'"((?:[^"\\]|\\.)*)"')
_ADDRESS = re.compile(rb'(?:sin_addr=inet_addr\(|inet_pton\(AF_INET6, )"(?:::ffff:)?([\da-f.:]+)"')
_ERROR = re.compile(rb" = -1 (E[A-Z]+) \([^()]*\)$")
_DUP = re.compile(rb"dup[23]\(\d+<(.*?)>, (\d+)")
# strace gives the address of what it may not read.
_UNREAD = re.compile(rb"(execve\(|send\w+\([^,]*, )0x")

Tracing = Literal["processes", "errors"]
"""`errors` also shows why any call failed, and slows a command down much more."""


def strace_options(tracing: Tracing) -> tuple[str, ...]:
    calls = _CALLS if tracing == "processes" else f"{_CALLS},{_CALLS_THAT_MAY_FAIL}"
    return (*_OPTIONS, f"--trace={calls}")


@dataclass(eq=False)
class Process:
    parent: int | None = None
    paths: list[str] = field(default_factory=list)
    """The file of each program that it became."""
    programs: list[str] = field(default_factory=list)
    """Their names."""
    arguments: list[bytes] = field(default_factory=list)
    folder: str = ""
    """Where it has moved to, from its parent's folder."""
    streams: dict[int, bytes] = field(default_factory=dict)
    direct: set[str] = field(default_factory=set)
    """Hosts that it sent a datagram to without connecting, which only the trace shows."""
    code: int | None = None
    got_sigpipe: bool = False


class Trace:
    def __init__(self, host_at: Callable[[str], str] = str) -> None:
        """`host_at` gives the name that an IP address stands for."""
        self._host_at = host_at
        self.code: int | None = None
        """How the command ended. It stays `None` if the tracer did not see it to its end."""
        self.processes: dict[int, Process] = {}
        self.sent: list[tuple[str, bytes]] = []
        """What was sent to the hosts in `Process.direct`."""
        self.errors: set[str] = set()
        """The errors that its calls met, such as `EROFS`, and `NO_INPUT` or `NO_PTRACE`."""
        self.overflowed = False
        self.has_an_unreadable_process = False
        self._not_found: set[str] = set()
        self._rest = b""
        self._unfinished: dict[int, bytes] = {}

    def feed(self, chunk: bytes) -> bool:
        """Take more of the account, and say whether the command has ended."""
        *lines, self._rest = (self._rest + chunk).split(b"\n")
        if max(len(self.processes), len(self.sent)) > MAX_PROCESSES or len(self._rest) > MAX_LINE:
            self.overflowed = True
            self._rest = b""
            lines = [line for line in lines if b" +++" in line]  # Only exits still matter.
        for found in filter(None, map(_LINE.match, lines)):
            pid = int(found[1])
            self.processes.setdefault(pid, Process())
            call = self._unfinished.pop(pid, b"") + found[2]
            if call.endswith(b" <unfinished ...>"):
                self._unfinished[pid] = call.removesuffix(b" <unfinished ...>")
            else:
                self._take(pid, call)
        return self.code is not None

    def finish(self) -> None:
        for pid, call in self._unfinished.items():
            self._take(pid, call)

    def add(self, other: "Trace") -> None:
        """Take in the finished trace of a server that ran beside this command."""
        self.processes |= other.processes
        self.sent += other.sent
        self.errors |= other.errors - {NO_INPUT}
        self._not_found |= other._not_found
        self.overflowed |= other.overflowed
        self.has_an_unreadable_process |= other.has_an_unreadable_process

    @property
    def absent_programs(self) -> set[str]:
        """The programs that it tried to start or looked for on the PATH, and never found."""
        found = {name for process in self.processes.values() for name in process.programs}
        return self._not_found - found

    @property
    def has_started_a_program(self) -> bool:
        """Other than its own shell."""
        return sum(len(each.programs) for each in self.processes.values()) > 1

    @property
    def failed_programs(self) -> set[str]:
        return {name for each in self.processes.values() if each.code for name in each.programs}

    def program(self, process: Process) -> str | None:
        """The name that a process was called by: a script's own, and not its interpreter's."""
        for each in self._lineage(process):
            if named := [name for name in each.programs if name not in ("env", "timeout", "nohup")]:
                return named[0]
        return None

    def folder(self, process: Process) -> str:
        """The folder that a process was last in, or a relative path if it was ours all along."""
        moves = [each.folder for each in self._lineage(process)]
        return posixpath.normpath(posixpath.join(*reversed(moves)))

    def stream(self, process: Process, number: int) -> bytes:
        """What one of a process's descriptors is, if it or an ancestor redirected that."""
        return next((p.streams[number] for p in self._lineage(process) if number in p.streams), b"")

    def codes_in_pipes(self) -> tuple[list[int], list[int]]:
        """The exit codes of the programs that failed in the command's own pipes.

        First those that lost their reader, and then the others, each in the order of starting.
        """
        every = list(self.processes.values())
        pipes = {each.streams.get(0, b"") for each in every}
        pipes = {pipe for pipe in pipes if pipe.startswith(b"pipe:")}
        lost_a_reader = {self.stream(each, 1) for each in every if each.got_sigpipe}
        parents = {each.parent for each in every}
        cut_off = []
        failed = []
        for pid, process in self.processes.items():
            is_a_subshell = not process.programs and pid in parents
            if not process.code or is_a_subshell or not self._is_the_commands_own(process):
                continue
            reads = self.stream(process, 0)
            writes = self.stream(process, 1)
            if writes in pipes and writes in lost_a_reader:
                cut_off.append(process.code)
            elif reads in pipes or writes in pipes:
                failed.append(process.code)
        return cut_off, failed

    def _is_the_commands_own(self, process: Process) -> bool:
        """Whether the command's shell started it, and not a program that the shell ran."""
        _, *ancestors = self._lineage(process)
        return sum(len(each.programs) for each in ancestors) == 1

    def _lineage(self, process: Process) -> Iterator[Process]:
        for _ in range(100):  # Process ids are used again, so parents can form a circle.
            yield process
            if process.parent is None:
                return
            process = self.processes[process.parent]

    def _take(self, pid: int, call: bytes) -> None:
        process = self.processes[pid]
        name = call.partition(b"(")[0]
        if end := _END.match(call):
            process.code = int(end[1]) if end[1] else 128 + getattr(signal, end[2].decode(), 0)
            if pid == next(iter(self.processes)):
                self.code = process.code
        elif call.startswith(b"--- SIGPIPE "):
            process.got_sigpipe = True
        elif _UNREAD.match(call):
            self.has_an_unreadable_process = True
        elif name == b"execve" and call.endswith(b" = 0"):
            process.arguments = _strings(call)[1:]
            process.paths.append(_first_string(call))
            process.programs.append(posixpath.basename(process.paths[-1])[:80])
        elif name == b"chdir" and call.endswith(b" = 0"):
            process.folder = posixpath.normpath(posixpath.join(process.folder, _first_string(call)))
        elif duplicate := _DUP.match(call):
            process.streams[int(duplicate[2])] = duplicate[1]
        elif name.endswith((b"clone", b"clone3", b"fork")):
            if child := re.search(rb" = (\d+)$", call):
                self.processes.setdefault(int(child[1]), Process()).parent = pid
        elif name.startswith(b"send"):
            self._take_sending(process, call)
        elif call.startswith(b"read(0</dev/null>"):
            self.errors.add(NO_INPUT)
        if error := _ERROR.search(call):
            self._take_error(name, call, error[1].decode())

    def _take_error(self, name: bytes, call: bytes, error: str) -> None:
        path = _first_string(call)
        folder, _, program = path.rpartition("/")
        # /bin ends the PATH, so a search that fails there has failed everywhere.
        if error == "ENOENT" and (name == b"execve" or folder == "/bin"):
            self._not_found.add(program[:80])
        elif name == b"ptrace":
            self.errors.add(NO_PTRACE)  # A process can have one tracer, and it has ours.
        elif error == "EAGAIN" and not name.endswith((b"clone", b"clone3", b"fork")):
            pass  # Any socket or pipe that is not ready says so.
        elif "__pycache__" not in path:  # Python tries to cache in the system's folders.
            self.errors.add(error)

    def _take_sending(self, process: Process, call: bytes) -> None:
        address = _ADDRESS.search(call)
        if address and not is_the_sandboxs_own(ip := address[1].decode()):
            host = self._host_at(ip)
            process.direct.add(host)
            self.sent += [(host, each) for each in _strings(call)]


def _strings(call: bytes) -> list[bytes]:
    return [
        codecs.decode(each, "unicode_escape").encode("latin-1") for each in _STRING.findall(call)
    ]


def _first_string(call: bytes) -> str:
    return b"".join(_strings(call)[:1]).decode(errors="replace")
