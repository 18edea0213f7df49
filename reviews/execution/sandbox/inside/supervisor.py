"""Starts each step, limits it, and ends all that it left.

This is process 1, which no step can signal, and is not dumpable, so no step can trace it or open
its files. It talks to the host in JSON messages on the socket that is its standard input, and when
that closes it exits, which takes every other process with it.
"""

import ctypes
import json
import os
import resource
import select
import signal
import socket
import subprocess
import tarfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from .calls import FilteredCalls, load_filter
from .door import Door
from .limits import Limits, machine_seconds, steps_seconds
from .tripwires import Tripwires

MAX_MESSAGE = 160 * 1024
TICK_SECONDS = 0.05
CHILD_TICK_SECONDS = 0.005
PR_SET_DUMPABLE = 4


def main() -> None:
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    host = socket.socket(fileno=0)
    setup, [archive] = receive(host)
    os.sched_setaffinity(0, setup["cores"])
    with os.fdopen(archive, "rb") as stream, tarfile.open(fileobj=stream) as checkout:
        checkout.extraction_filter = lambda member, path: member  # The host made the archive.
        checkout.extractall(setup["checkout"])
    Path(setup["scratch"]).mkdir()
    for link, target in setup["links"].items():
        Path(link).symlink_to(target)
    # A socket stays in the network where it was made, so the host serves these from outside.
    with (
        socket.create_server(("127.0.0.1", 0), backlog=512) as proxy,
        socket.socket(type=socket.SOCK_DGRAM) as resolver,
    ):
        setup["proxy_port"] = proxy.getsockname()[1]
        socket.send_fds(host, [b"{}"], [proxy.fileno(), resolver.fileno()])
    tripwires = Tripwires()
    while True:
        request, descriptors = receive(host)
        if descriptors:  # A request to stop has none, and may arrive just after its step ended.
            streams = dict(zip(request["streams"], descriptors, strict=True))
            tripwires.set(request["decoys"], request["guarded"])
            answer = Step(setup | request, streams, host).run()
            host.send(json.dumps(answer | tripwires.tripped()).encode())


def receive(host: socket.socket) -> tuple[dict[str, Any], list[int]]:
    message, descriptors, _, _ = socket.recv_fds(host, MAX_MESSAGE, 4)
    if not message:
        raise SystemExit
    return json.loads(message), descriptors


class Step:
    def __init__(self, order: dict[str, Any], streams: dict[str, int], host: socket.socket) -> None:
        self.order = order
        self.streams = streams
        self.host = host
        self.limits = Limits(order["memory"], order["processes"])
        self.ended: float | None = None

    def run(self) -> dict[str, Any]:
        machine_before = machine_seconds()
        steps_before = steps_seconds()
        self.start()
        try:
            answer = self.follow()
            ended = self.ended or time.monotonic()
            machine = machine_seconds() - machine_before
            answer["peak"] = self.limits.peak_bytes
            if answer["ending"] == "exited" and self.order["grace"]:
                answer["left_running"] = not self.wait_for_children()
                answer["waited"] = time.monotonic() - ended
        finally:
            self.end_everything()
        cpu = steps_seconds() - steps_before
        answer |= {"seconds": ended - self.started, "cpu": cpu, "others": max(machine - cpu, 0)}
        return answer | {"refused": sorted(self.calls.refused), "unread": self.calls.has_missed_one}

    def start(self) -> None:
        command = ["/bin/bash", "-c", self.order["script"]]
        if trace := self.streams.get("trace"):
            command[2] = f"exec {trace}>&-; {command[2]}"
            command = ["/usr/bin/env", *self.order["tracer"], f"--output=/dev/fd/{trace}", *command]
        ours, theirs = socket.socketpair()

        def restrict() -> None:
            self.limits.impose()
            socket.send_fds(theirs, [b"."], [load_filter(self.order["filter"])])

        with ours, theirs:
            self.shell = subprocess.Popen(
                command,
                env=self.order["environment"],
                stdin=self.streams.get("stdin", subprocess.DEVNULL),
                stdout=self.streams.get("stdout", self.streams["output"]),
                stderr=self.streams["output"],
                pass_fds=[trace] if trace else [],
                start_new_session=True,
                preexec_fn=restrict,
            )
            self.started = time.monotonic()
            _, [listener], _, _ = socket.recv_fds(ours, 1, 1)
        for descriptor in self.streams.values():
            os.close(descriptor)
        self.calls = FilteredCalls(listener, self.order)
        self.exited = os.pidfd_open(self.shell.pid)
        self.events = select.poll()
        for descriptor in (self.host.fileno(), self.exited, listener):
            self.events.register(descriptor, select.POLLIN)

    def follow(self) -> dict[str, Any]:
        """Wait until the step exits, reaches a limit, answers on a port, or the host ends it."""
        door = Door(ignored=self.order["proxy_port"])
        serves_after = self.order["serves_after"]
        try:
            while True:
                asked = self.wait(TICK_SECONDS)
                if self.shell.returncode == 0:
                    return {"ending": "exited", "code": 0}
                if asked == "timeout":
                    return {"ending": "timeout"}
                if limit := self.limits.reached():
                    return {"ending": limit}
                # A tracer outlives the script for as long as any child does.
                if asked == "exited" or self.shell.returncode is not None:
                    return {"ending": "exited", "code": self.shell.returncode}
                if serves_after is not None and door.answered_for(serves_after):
                    return {"ending": "answered"}
                self.has_children()
        finally:
            door.close()

    def wait_for_children(self) -> bool:
        """Give what the script left behind a while to finish. Returns whether all of it did."""
        deadline = time.monotonic() + self.order["grace"]
        while self.has_children():
            if time.monotonic() > deadline or self.limits.reached():
                return False
            self.wait(TICK_SECONDS if self.shell.returncode is None else CHILD_TICK_SECONDS)
        return True

    def wait(self, seconds: float) -> str | None:
        """Answer filtered calls for a while, or until the shell ends or the host asks to stop."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            ready = dict(self.events.poll(left * 1000))
            if self.exited in ready:
                self.collect()
                return None
            if self.host.fileno() in ready:
                return str(receive(self.host)[0]["stop"])
            if ready.get(self.calls.listener, 0) & select.POLLIN:
                self.calls.answer_one()
            elif ready:  # No process is under the filter any more.
                self.events.unregister(self.calls.listener)
        return None

    def collect(self) -> None:
        """Note the end, the exit code and the peak memory of a shell that has exited."""
        self.ended = time.monotonic()
        self.events.unregister(self.exited)
        _, status, usage = os.wait4(self.shell.pid, 0)
        # A child's peak starts at this process's own, so only a higher one says anything.
        if usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
            self.limits.peak_bytes = max(self.limits.peak_bytes, usage.ru_maxrss * 1024)
        self.shell.returncode = os.waitstatus_to_exitcode(status)

    def has_children(self) -> bool:
        """Reap the orphans that have ended, and say whether any process is left."""
        try:
            while child := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                if child.si_pid == self.shell.pid and self.shell.returncode is None:
                    break  # That is for `collect`.
                os.waitpid(child.si_pid, 0)
        except ChildProcessError:
            return False
        return True

    def end_everything(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(-1, signal.SIGKILL)
        self.shell.wait()
        with suppress(ChildProcessError):
            while True:
                os.wait()
        os.close(self.exited)
        os.close(self.calls.listener)
