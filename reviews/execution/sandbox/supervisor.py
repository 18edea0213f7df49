"""The first process of the sandbox. It starts each step, limits it, and ends all that it left.

Its source is handed to a bare interpreter, so it imports the standard library only. It is
process 1, which no step can signal, and is not dumpable, so no step can trace it or open its files.
It talks to the host in JSON messages on the socket that is its standard input, and when that
closes it exits, which takes every other process with it.
"""

import ctypes
import json
import os
import resource
import select
import signal
import socket
import struct
import subprocess
import tarfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

MAX_MESSAGE = 128 * 1024
TICK_SECONDS = 0.05
KNOCK_SECONDS = 0.2
INODE_BYTES = 1024
PR_SET_DUMPABLE = 4
TCP_LISTEN = "0A"
READ_EVENTS = 0x01 | 0x10  # inotify's IN_ACCESS and IN_CLOSE_NOWRITE


def main() -> None:
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    host = socket.socket(fileno=0)
    setup, [archive] = receive(host)
    with os.fdopen(archive, "rb") as stream, tarfile.open(fileobj=stream) as checkout:
        checkout.extraction_filter = lambda member, path: member  # The host made the archive.
        checkout.extractall(setup["checkout"])
    Path(setup["scratch"]).mkdir()
    with socket.create_server(("127.0.0.1", 0), backlog=512) as proxy:
        setup["proxy_port"] = proxy.getsockname()[1]
        socket.send_fds(host, [b"{}"], [proxy.fileno()])
    tripwires = Tripwires()
    while True:
        request, descriptors = receive(host)
        if descriptors:  # A request to stop has none, and may arrive just after its step ended.
            step = setup | request | dict(zip(request["streams"], descriptors, strict=True))
            tripwires.set(request["decoys"], request["guarded"])
            all_before, own_before = processor_seconds()
            answer = run(step, host)
            all_after, own_after = processor_seconds()
            answer["cpu"] = own_after - own_before
            answer["others"] = all_after - all_before - answer["cpu"]
            host.send(json.dumps(answer | tripwires.tripped()).encode())


def processor_seconds() -> tuple[float, float]:
    """The processor time so far of the whole machine, with what a host took, and of our steps."""
    with Path("/proc/stat").open() as stat:
        user, nice, system, _, _, irq, soft_irq, stolen = map(int, stat.readline().split()[1:9])
    ticks = user + nice + system + irq + soft_irq + stolen
    steps = resource.getrusage(resource.RUSAGE_CHILDREN)
    return ticks / os.sysconf("SC_CLK_TCK"), steps.ru_utime + steps.ru_stime


def receive(host: socket.socket) -> tuple[dict[str, Any], list[int]]:
    message, descriptors, _, _ = socket.recv_fds(host, MAX_MESSAGE, 4)
    if not message:
        raise SystemExit
    return json.loads(message), descriptors


def run(step: dict[str, Any], host: socket.socket) -> dict[str, Any]:
    def restrict() -> None:
        resource.setrlimit(resource.RLIMIT_NPROC, (step["processes"], step["processes"]))
        # `limit_reached` checks the sum. This stops one process from outrunning it between checks.
        resource.setrlimit(resource.RLIMIT_DATA, (2 * step["memory"], 2 * step["memory"]))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    command = ["/bin/bash", "-c", step["script"]]
    if trace := step.get("trace"):
        command[2] = f"exec {trace}>&-; {step['script']}"
        command = ["/usr/bin/env", *step["tracer"], f"--output=/dev/fd/{trace}", *command]
    shell = subprocess.Popen(
        command,
        env=step["environment"],
        stdin=step.get("stdin", subprocess.DEVNULL),
        stdout=step.get("stdout", step["output"]),
        stderr=step["output"],
        pass_fds=[trace] if trace else [],
        start_new_session=True,
        preexec_fn=restrict,
    )
    started = time.monotonic()
    for stream in step["streams"]:
        os.close(step[stream])
    try:
        answer = supervise(shell, step, host)
        seconds = step.get("ended", time.monotonic()) - started
        return answer | {"seconds": seconds, "peak": step.get("peak", 0)}
    finally:
        with suppress(ProcessLookupError):
            os.kill(-1, signal.SIGKILL)
        shell.wait()
        with suppress(ChildProcessError):
            while True:
                os.wait()


def supervise(
    shell: subprocess.Popen[bytes], step: dict[str, Any], host: socket.socket
) -> dict[str, Any]:
    door = Door(ignored=step["proxy_port"])
    exited = os.pidfd_open(shell.pid)
    try:
        while True:
            ready, _, _ = select.select([host.fileno(), exited], [], [], TICK_SECONDS)
            if host.fileno() in ready:
                asked = receive(host)[0]["stop"]
                return {"ending": (asked == "exited" and limit_reached(step)) or asked}
            if exited in ready and collect(shell, step) == 0:
                return {"ending": "exited", "code": 0}
            if limit := limit_reached(step):
                return {"ending": limit}
            if shell.returncode is not None:
                return {"ending": "exited", "code": shell.returncode}
            if step["serves_after"] is not None and door.answered_for(step["serves_after"]):
                return {"ending": "answered"}
            reap_orphans(shell.pid)
    finally:
        os.close(exited)
        door.close()


def collect(shell: subprocess.Popen[bytes], step: dict[str, Any]) -> int:
    """The exit code of a step that has ended. Its end and its peak memory are noted in `step`."""
    step["ended"] = time.monotonic()
    _, status, usage = os.wait4(shell.pid, 0)
    # A child's peak starts at this process's own, so only a higher one says anything.
    if usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
        step["peak"] = max(step.get("peak", 0), usage.ru_maxrss * 1024)
    shell.returncode = os.waitstatus_to_exitcode(status)
    return shell.returncode


def reap_orphans(shell: int) -> None:
    while child := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        if child.si_pid == shell:
            return
        os.waitpid(child.si_pid, 0)


def limit_reached(step: dict[str, Any]) -> str | None:
    threads = kilobytes = 0
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(FileNotFoundError, ProcessLookupError):
            for line in (process / "status").read_bytes().splitlines():
                if line.startswith((b"RssAnon:", b"RssShmem:", b"VmSwap:")) and process.name != "1":
                    kilobytes += int(line.split()[1])
                elif line.startswith(b"Threads:"):
                    threads += int(line.split()[1])
    disk = os.statvfs("/tmp")
    step["peak"] = max(step.get("peak", 0), kilobytes * 1024)
    if kilobytes * 1024 + unmapped_memory() > step["memory"]:
        return "memory"
    if threads >= step["processes"]:
        return "processes"
    # Empty files fill no blocks, but each takes memory.
    if disk.f_bavail * disk.f_frsize <= (disk.f_files - disk.f_ffree) * INODE_BYTES:
        return "disk"
    return None


def unmapped_memory() -> int:
    """The bytes in anonymous files and System V segments, which need be in no process's count."""
    sizes = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(FileNotFoundError, ProcessLookupError, PermissionError):
            for descriptor in (process / "fd").iterdir():
                if str(descriptor.readlink()).startswith("/memfd:"):
                    status = descriptor.stat()
                    sizes[status.st_ino] = status.st_blocks * 512
    segments = Path("/proc/sysvipc/shm").read_text().splitlines()[1:]
    return sum(sizes.values()) + sum(int(row.split()[-2]) for row in segments)


class Tripwires:
    """Tells which decoys a step read, and which guarded files it changed, by whatever means."""

    def __init__(self) -> None:
        self.libc = ctypes.CDLL(None)
        self.events = self.libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)

    def set(self, decoys: list[str], guarded: list[str]) -> None:
        add = self.libc.inotify_add_watch
        self.decoys = {add(self.events, os.fsencode(path), READ_EVENTS): path for path in decoys}
        self.guarded = {path: self.state(path) for path in guarded}
        self.read()

    def tripped(self) -> dict[str, Any]:
        """`read` is null if a decoy could not be watched."""
        blind = any(watch < 0 and os.path.lexists(path) for watch, path in self.decoys.items())
        written = [path for path, state in self.guarded.items() if self.state(path) != state]
        return {"read": None if blind else self.read(), "written": written}

    def read(self) -> list[str]:
        found = set()
        with suppress(OSError):
            while events := os.read(self.events, 65536):
                whole = events[: len(events) // 16 * 16]
                for watch, mask, _, _ in struct.iter_unpack("iIII", whole):
                    if mask & READ_EVENTS and watch in self.decoys:
                        found.add(self.decoys[watch])
        return sorted(found)

    def state(self, path: str) -> tuple[int, ...] | None:
        with suppress(OSError):
            status = Path(path).stat()
            return status.st_ino, status.st_size, status.st_mtime_ns
        return None


class Door:
    """Knocks on the ports that a step listens on, without ever waiting for an answer."""

    def __init__(self, ignored: int) -> None:
        self.ignored = ignored
        self.knocks: dict[tuple[str, int], socket.socket] = {}
        self.knocked_at = 0.0
        self.answered_at: float | None = None

    def answered_for(self, seconds: float) -> bool:
        now = time.monotonic()
        if self.answered_at is None and now - self.knocked_at > KNOCK_SECONDS:
            self.knocked_at = now
            if any(self.answers(address) for address in self.listening()):
                self.answered_at = now
        return self.answered_at is not None and now - self.answered_at >= seconds

    def listening(self) -> list[tuple[str, int]]:
        addresses = []
        for table, loopback in (("tcp", "127.0.0.1"), ("tcp6", "::1")):
            with suppress(FileNotFoundError):
                for row in Path("/proc/net", table).read_text().splitlines()[1:]:
                    _, local, _, state, *_ = row.split()
                    port = int(local.rpartition(":")[2], 16)
                    if state == TCP_LISTEN and port != self.ignored:
                        addresses.append((loopback, port))
        return addresses[:8]

    def answers(self, address: tuple[str, int]) -> bool:
        """Any reply counts, except an HTTP server error."""
        try:
            if address not in self.knocks:
                knock = socket.socket(socket.AF_INET6 if ":" in address[0] else socket.AF_INET)
                self.knocks[address] = knock
                knock.settimeout(TICK_SECONDS)
                knock.connect(address)
                knock.send(b"GET / HTTP/1.0\r\nHost: localhost:%d\r\n\r\n" % address[1])
                knock.setblocking(False)
            reply = self.knocks[address].recv(65536)
        except BlockingIOError:
            return False
        except OSError:
            reply = b""
        self.knocks.pop(address).close()
        return bool(reply) and not (reply.startswith(b"HTTP/") and reply[9:10] == b"5")

    def close(self) -> None:
        for knock in self.knocks.values():
            knock.close()


if __name__ == "__main__":
    main()
