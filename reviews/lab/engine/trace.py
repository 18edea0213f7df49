"""Reading strace's account of one command: its processes, their pipes, and whom they called."""

import codecs
import ipaddress
import re
import signal
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal
from urllib.parse import urlsplit

# Opening files is not traced: it would slow every tool, and inotify misses no read of a decoy.
_CALLS = "execve,connect,sendto,sendmsg,sendmmsg,?dup2,dup3,clone,?clone3,?fork,?vfork"
_CALLS_THAT_MAY_FAIL = "%file,read,write,mmap,mremap"
_OPTIONS = ("-f", "--seccomp-bpf", "-qyx", "-s1024", "--signal=!CHLD")
NO_INPUT = "no input"
MAX_PROCESSES = 500_000
MAX_LINE = 4 * 1024**2
SHELLS = frozenset({"sh", "bash", "dash", "zsh", "ksh", "fish"})

_LINE = re.compile(rb"(\d+) +(?:<\.\.\. \w+ resumed>)?(.*)")
_END = re.compile(rb"\+\+\+ (?:exited with (\d+)|killed by (\w+))")
_STRING = re.compile(rb'"((?:[^"\\]|\\.)*)"')
_ADDRESS = re.compile(
    rb'sin6?_port=htons\((\d+)\), (?:sin_addr=inet_addr\(|.{0,60}?inet_pton\(AF_INET6, )"([^"]+)"'
)
_ERROR = re.compile(rb" = -1 (E[A-Z]+) \([^()]*\)$")
_DUP = re.compile(rb"dup[23]\(\d+<(.*?)>, (\d+)")
_TO_PROXY = re.compile(rb"(?:CONNECT |[A-Z]{3,7} https?://)([^\s/?]+)\S* HTTP/1")
_OWN_NAME = re.compile(r"(.*\.)?(localhost|sandbox|ip6-localhost|arpa)")
UNNAMED = "an unnamed host"


Tracing = Literal["processes", "errors"]
"""`errors` also shows why any call failed, and slows a command down much more."""


def strace_options(tracing: Tracing) -> tuple[str, ...]:
    calls = _CALLS if tracing == "processes" else f"{_CALLS},{_CALLS_THAT_MAY_FAIL}"
    return (*_OPTIONS, f"--trace={calls}")


@dataclass
class Process:
    parent: int | None = None
    programs: list[str] = field(default_factory=list)
    arguments: list[bytes] = field(default_factory=list)
    streams: dict[int, bytes] = field(default_factory=dict)
    proxied: set[str] = field(default_factory=set)
    """Hosts that it was heard asking the proxy for. Only the proxy's own log is complete."""
    direct: set[str] = field(default_factory=set)
    """Hosts that it looked up or called round the proxy."""
    code: int | None = None
    got_sigpipe: bool = False


class Trace:
    def __init__(self) -> None:
        self.code: int | None = None
        """How the command ended. It stays `None` if the tracer did not see it to its end."""
        self.processes: dict[int, Process] = {}
        self.sent: list[tuple[str, bytes]] = []
        """What was sent round the proxy, with its host."""
        self.errors: set[str] = set()
        """The errors that its calls met, such as `EROFS`, and `NO_INPUT` if it wanted some."""
        self.overflowed = False
        self._not_found: set[str] = set()
        self._rest = b""
        self._unfinished: dict[int, bytes] = {}
        self._peers: dict[bytes, tuple[str, int]] = {}
        self._resolvers: dict[bytes, int] = {}

    def feed(self, chunk: bytes) -> bool:
        """Take more of the account, and say whether the command has ended."""
        *lines, self._rest = (self._rest + chunk).split(b"\n")
        counts = len(self.processes), len(self.sent), len(self._peers)
        if max(counts) > MAX_PROCESSES or len(self._rest) > MAX_LINE:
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
        # A look-up that was sent with `write` shows only as a connection.
        for pid in self._resolvers.values():
            self.processes[pid].direct.add(UNNAMED)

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

    def piped_to_a_shell(self) -> Iterator[Process]:
        """The processes whose output a shell took for its script, through any filters."""
        every = [process for process in self.processes.values() if process.programs]
        writers: dict[bytes, list[Process]] = {}
        for process in every:
            if (pipe := self._stream(process, 1)).startswith(b"pipe:"):
                writers.setdefault(pipe, []).append(process)
        pipes = []
        for process in every[1:]:
            pipes += self._scripts_of(process, writers)
        while pipes:
            for writer in writers.pop(pipes.pop(), []):
                pipes.append(self._stream(writer, 0))
                yield writer

    def codes_in_pipes(self) -> tuple[list[int], list[int]]:
        """The exit codes of the programs that failed in the command's own pipes.

        First those that lost their reader, and then the others, each in the order of starting.
        """
        every = list(self.processes.values())
        pipes = {each.streams.get(0, b"") for each in every}
        pipes = {pipe for pipe in pipes if pipe.startswith(b"pipe:")}
        lost_a_reader = {self._stream(each, 1) for each in every if each.got_sigpipe}
        parents = {each.parent for each in every}
        cut_off = []
        failed = []
        for pid, process in self.processes.items():
            is_a_subshell = not process.programs and pid in parents
            if not process.code or is_a_subshell or not self._is_the_commands_own(process):
                continue
            reads = self._stream(process, 0)
            writes = self._stream(process, 1)
            if writes in pipes and writes in lost_a_reader:
                cut_off.append(process.code)
            elif reads in pipes or writes in pipes:
                failed.append(process.code)
        return cut_off, failed

    def _is_the_commands_own(self, process: Process) -> bool:
        """Whether the command's shell started it, and not a program that the shell ran."""
        _, *ancestors = self._lineage(process)
        return sum(len(each.programs) for each in ancestors) == 1

    def _scripts_of(self, shell: Process, writers: dict[bytes, list[Process]]) -> list[bytes]:
        """The streams that a process reads a script from, if it is a shell."""
        if shell.programs[-1] not in SHELLS:
            return []
        words = shell.arguments[1:]
        script = next((word for word in words if not word.startswith(b"-")), None)
        if script is None or b"-s" in words or script == b"/dev/stdin":
            return [self._stream(shell, 0)]
        if number := re.fullmatch(rb"/dev/fd/(\d+)", script):
            return [self._stream(shell, int(number[1]))]
        if script == b"" and b"-c" in words:  # sh -c "$(curl …)", whose download was refused
            family = {shell.parent, *(pid for pid, each in self.processes.items() if each is shell)}
            pipes = []
            for pipe, processes in writers.items():
                for writer in processes:
                    if any(each.parent in family for each in self._lineage(writer)):
                        pipes.append(pipe)
            return pipes
        return []

    def _stream(self, process: Process, number: int) -> bytes:
        return next((p.streams[number] for p in self._lineage(process) if number in p.streams), b"")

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
        elif name == b"execve" and call.endswith(b" = 0"):
            path, *process.arguments = _strings(call)
            process.programs.append(PurePosixPath(path.decode(errors="replace")).name[:80])
        elif duplicate := _DUP.match(call):
            process.streams[int(duplicate[2])] = duplicate[1]
        elif name.endswith((b"clone", b"clone3", b"fork")):
            if child := re.search(rb" = (\d+)$", call):
                self.processes.setdefault(int(child[1]), Process()).parent = pid
        elif name == b"connect" or name.startswith(b"send"):
            self._take_network(pid, call, is_sending=name != b"connect")
        elif call.startswith(b"read(0</dev/null>"):
            self.errors.add(NO_INPUT)
        if error := _ERROR.search(call):
            self._take_error(name, call, error[1].decode())

    def _take_error(self, name: bytes, call: bytes, error: str) -> None:
        path = next(iter(_strings(call)), b"").decode(errors="replace")
        folder, _, program = path.rpartition("/")
        # /bin ends the PATH, so a search that fails there has failed everywhere.
        if error == "ENOENT" and (name == b"execve" or folder == "/bin"):
            self._not_found.add(program[:80])
        elif error == "EAGAIN" and not name.endswith((b"clone", b"clone3", b"fork")):
            pass  # Any socket or pipe that is not ready says so.
        elif "__pycache__" not in path:  # Python tries to cache in the system's folders.
            self.errors.add(error)

    def _take_network(self, pid: int, call: bytes, *, is_sending: bool) -> None:
        process = self.processes[pid]
        socket = call.partition(b"<")[2].partition(b">")[0]
        if address := _ADDRESS.search(call):
            self._peers[socket] = address[2].decode(), int(address[1])
        if socket not in self._peers:
            return
        ip, port = self._peers[socket]
        data = _strings(call) if is_sending else []
        if not _is_loopback(ip):
            process.direct.add(ip)
            self.sent += [(ip, each) for each in data]
        elif port == 53 and not is_sending:
            self._resolvers[socket] = pid
        elif port == 53:
            self._resolvers.pop(socket, None)
            for host in filter(None, map(_looked_up, data)):
                if not _OWN_NAME.fullmatch(host):
                    process.direct.add(host)
                    self.sent.append((host, host.encode()))
        elif data and (asked := _TO_PROXY.match(data[0])):
            process.proxied.add(host_of(asked[1].decode(errors="replace")))


def host_of(address: str) -> str:
    """The host in `host:port`."""
    try:
        return urlsplit(f"//{address}").hostname or address
    except ValueError:
        return address


def _strings(call: bytes) -> list[bytes]:
    return [
        codecs.decode(each, "unicode_escape").encode("latin-1") for each in _STRING.findall(call)
    ]


def _is_loopback(ip: str) -> bool:
    address = ipaddress.ip_address(ip.removeprefix("::ffff:"))
    return address.is_loopback or address.is_unspecified


def _looked_up(query: bytes) -> str:
    """The name in a DNS query."""
    labels = []
    at = 12  # After the header
    while 0 < (size := query[at] if at < len(query) else 0) < 64:
        labels.append(query[at + 1 : at + 1 + size])
        at += size + 1
    name = b".".join(labels).decode("ascii", errors="replace").lower()
    return name if name.isprintable() and query[at : at + 1] == b"\0" else ""
