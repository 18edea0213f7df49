"""What the processes of a step may use between them, and what they have used."""

import os
import resource
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

INODE_BYTES = 1024


class Limits:
    def __init__(self, memory: int, processes: int) -> None:
        self.memory = memory
        self.processes = processes
        self.peak_bytes = 0

    def impose(self) -> None:
        """Limit the calling process, and so its children."""
        resource.setrlimit(resource.RLIMIT_NPROC, (self.processes, self.processes))
        # `reached` checks the sum. This stops one process from outrunning it between checks.
        resource.setrlimit(resource.RLIMIT_DATA, (2 * self.memory, 2 * self.memory))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    def reached(self) -> str | None:
        threads = 0
        kilobytes = 0
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(FileNotFoundError, ProcessLookupError):
                for line in (process / "status").read_bytes().splitlines():
                    is_memory = line.startswith((b"RssAnon:", b"RssShmem:", b"VmSwap:"))
                    if is_memory and process.name != "1":
                        kilobytes += int(line.split()[1])
                    elif line.startswith(b"Threads:"):
                        threads += int(line.split()[1])
        disk = os.statvfs("/tmp")
        self.peak_bytes = max(self.peak_bytes, kilobytes * 1024)
        if kilobytes * 1024 + unmapped_memory() > self.memory:
            return "memory"
        if threads >= self.processes:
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


def machine_seconds() -> float:
    """The processor time so far of the whole machine, with what its own host took."""
    with Path("/proc/stat").open() as stat:
        user, nice, system, _, _, irq, soft_irq, stolen = map(int, stat.readline().split()[1:9])
    return (user + nice + system + irq + soft_irq + stolen) / os.sysconf("SC_CLK_TCK")


def steps_seconds() -> float:
    """The processor time so far of all steps."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime + sum(each.seconds for each in processes())


class Process(NamedTuple):
    pid: int
    session: int
    seconds: float
    """Of processor time, with that of its children which have ended."""


def processes() -> list[Process]:
    """All that are running, other than this one."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(FileNotFoundError, ProcessLookupError):
            state, _, _, session, *rest = (folder / "stat").read_bytes().rpartition(b")")[2].split()
            if folder.name != "1" and state != b"Z":
                seconds = sum(map(int, rest[7:11])) / os.sysconf("SC_CLK_TCK")
                found.append(Process(int(folder.name), int(session), seconds))
    return found
