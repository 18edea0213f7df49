"""One step: a script and perhaps its server, followed until nothing of either is left."""

import os
import select
import signal
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .door import Door, listening
from .limits import Limits, machine_seconds, processes, steps_seconds
from .messages import receive
from .shells import Shell

TICK_SECONDS = 0.05
SHORT_TICK_SECONDS = 0.005
SHUTDOWN_SECONDS = 1

Answer = dict[str, Any]


class Step:
    def __init__(self, order: dict[str, Any], streams: dict[str, int], host: socket.socket) -> None:
        self.order = order
        self.streams = streams
        self.host = host
        self.limits = Limits(order["memory"], order["processes"])
        self.shells: list[Shell] = []
        self.events = select.poll()
        self.handlers: dict[int, Callable[[], None]] = {}
        self.asked: str | None = None
        """How the host has said that the step ends."""
        self.server: Shell | None = None
        self.served: Answer = {}
        self.server_pids: set[int] = set()
        self.on_input(host.fileno(), self.hear_the_host)

    def run(self) -> Answer:
        self.begin_counting()
        try:
            answer = self.start_the_server() if self.order["server"] else None
            if answer is None:
                self.begin_counting()
                script = self.start(self.order["script"], prefix="")
                self.started = script.started
                self.close_streams()
                answer = self.follow(script)
                ended = script.ended or time.monotonic()
            else:
                ended = time.monotonic()
            machine = machine_seconds() - self.machine_before
            answer["peak"] = self.limits.peak_bytes
            if answer["ending"] == "exited":
                self.stop_the_server()
                if self.order["grace"]:
                    answer["left_running"] = not self.wait_for_children()
                answer["waited"] = time.monotonic() - ended
        finally:
            self.end_everything()
        cpu = steps_seconds() - self.steps_before
        return answer | {
            "seconds": ended - self.started,
            "cpu": cpu,
            "others": max(machine - cpu, 0),
            "refused": sorted({name for shell in self.shells for name in shell.calls.refused}),
            "unread": any(shell.calls.has_missed_one for shell in self.shells),
            "served": self.served,
        }

    def begin_counting(self) -> None:
        self.started = time.monotonic()
        self.machine_before = machine_seconds()
        self.steps_before = steps_seconds()

    def start(self, script: str, prefix: str) -> Shell:
        """Start a shell on the step's output, and on the streams whose names have this prefix."""
        own = {}
        for name in ("stdin", "stdout", "trace"):
            if prefix + name in self.streams:
                own[name] = self.streams.pop(prefix + name)
        shell = Shell(script, self.order, own | {"output": self.streams["output"]}, self.limits)
        self.shells.append(shell)
        for descriptor in own.values():
            os.close(descriptor)

        def collect() -> None:
            self.ignore(shell.exit_signal)
            shell.collect()

        self.on_input(shell.exit_signal, collect)
        self.on_input(shell.calls.listener, shell.calls.answer_one)
        return shell

    def follow(self, script: Shell) -> Answer:
        """Wait until the script exits, reaches a limit, answers on a port, or the host ends it."""
        door = Door(ignored=self.order["proxy_port"])
        serves_after = self.order["serves_after"]
        try:
            while True:
                self.wait(TICK_SECONDS, until=lambda: bool(self.asked or script.ended))
                if script.code == 0:
                    return {"ending": "exited", "code": 0}
                is_late = time.monotonic() - script.started > self.order["seconds"]
                if self.asked == "timeout" or (is_late and not (self.asked or script.ended)):
                    return {"ending": "timeout"}
                if limit := self.limits.reached():
                    return {"ending": limit}
                if self.asked == "exited" or script.code is not None:
                    return {"ending": "exited", "code": script.code}
                if serves_after is not None and door.answered_for(serves_after):
                    return {"ending": "answered"}
                self.has_children()
        finally:
            door.close()

    def start_the_server(self) -> Answer | None:
        """Returns how the step ends, if the server never gets ready."""
        wanted = self.order["server"]
        self.server = server = self.start(wanted["script"], prefix="server_")
        needs_a_port = wanted["port"] is not None
        verdict = None if "gate" in self.streams else b"ready"

        def hear_the_client() -> None:
            nonlocal verdict
            self.ignore(self.streams["gate"])
            verdict = os.read(self.streams["gate"], 100)

        if verdict is None:
            self.on_input(self.streams["gate"], hear_the_client)
        while True:
            self.wait(2 * SHORT_TICK_SECONDS, until=lambda: False)
            needs_a_port = needs_a_port and not self.find_the_port(wanted["port"])
            if verdict == b"ready" and not needs_a_port:
                break
            if limit := self.limits.reached():
                return {"ending": limit}
            if verdict == b"":
                # It may be about to exit, which would say more.
                self.wait(SHUTDOWN_SECONDS, until=lambda: server.code is not None)
            if not self.has_children() or verdict == b"":
                self.served["code"] = server.code
                return {"ending": "exited", "code": server.code or 1}
            if self.asked or time.monotonic() - server.started > wanted["seconds"]:
                return {"ending": "timeout"}
        self.served["seconds"] = time.monotonic() - server.started
        self.server_pids = {each.pid for each in processes()}
        return None

    def find_the_port(self, wanted: int) -> bool:
        """Whether the server listens on this port or, if that is 0, on any."""
        found = listening(ignored=self.order["proxy_port"])
        found = [each for each in found if wanted in (0, each.port)]
        if not found:
            return False
        port = min(each.port for each in found)
        found = [each for each in found if each.port == port]
        self.served |= {"port": port, "is_public": any(each.is_public for each in found)}
        self.order["environment"]["PORT"] = str(port)
        if "dialler" in self.streams:
            self.on_input(self.streams["dialler"], lambda: self.dial(found[0].loopback, port))
        return True

    def dial(self, address: str, port: int) -> None:
        """Give the host a connection to the server, which it could not make from outside."""
        with socket.socket(fileno=os.dup(self.streams["dialler"])) as host:
            if not host.recv(1):
                self.ignore(self.streams["dialler"])
                return
            try:
                with socket.create_connection((address, port), SHUTDOWN_SECONDS) as connection:
                    socket.send_fds(host, [str(port).encode()], [connection.fileno()])
            except OSError:
                with suppress(OSError):
                    host.send(str(port).encode())

    def stop_the_server(self) -> None:
        """Ask it to stop, so that what it does on its way out is seen, and then make it."""
        for each in (signal.SIGTERM, signal.SIGKILL):
            deadline = time.monotonic() + SHUTDOWN_SECONDS
            for pid in self.of_the_server():
                with suppress(ProcessLookupError):
                    os.kill(pid, each)
            while self.has_children() and self.of_the_server() and time.monotonic() < deadline:
                self.wait(SHORT_TICK_SECONDS, until=lambda: False)

    def of_the_server(self) -> list[int]:
        """The processes of its session, and those that it had when it was ready."""
        if not self.server:
            return []
        leader = self.server.process.pid
        pids = [p.pid for p in processes() if p.session == leader or p.pid in self.server_pids]
        return [pid for pid in pids if not (self.server.is_traced and pid == leader)]

    def wait_for_children(self) -> bool:
        """Give what the script left behind a while to finish. Returns whether all of it did."""
        deadline = time.monotonic() + self.order["grace"]

        def have_ended() -> bool:
            return not self.has_children()

        while not have_ended():
            if time.monotonic() > deadline or self.limits.reached():
                return False
            self.wait(SHORT_TICK_SECONDS, until=have_ended)
        return True

    def wait(self, seconds: float, until: Callable[[], bool]) -> None:
        """Handle what comes in, for this long at most."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0 and not until():
            for descriptor, events in self.events.poll(left * 1000):
                is_a_filter = any(descriptor == shell.calls.listener for shell in self.shells)
                if is_a_filter and not events & select.POLLIN:  # No process is under it any more.
                    self.ignore(descriptor)
                else:
                    self.handlers[descriptor]()

    def on_input(self, descriptor: int, handler: Callable[[], None]) -> None:
        self.handlers[descriptor] = handler
        self.events.register(descriptor, select.POLLIN)

    def ignore(self, descriptor: int) -> None:
        self.events.unregister(descriptor)

    def hear_the_host(self) -> None:
        self.asked = receive(self.host)[0]["stop"]

    def has_children(self) -> bool:
        """Reap the orphans that have ended, and say whether any process is left."""
        uncollected = {shell.process.pid for shell in self.shells if shell.code is None}
        try:
            while child := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                if child.si_pid in uncollected:
                    break
                os.waitpid(child.si_pid, 0)
        except ChildProcessError:
            return False
        return True

    def close_streams(self) -> None:
        """Close our copies, so that the host sees each end when the step's processes do."""
        for name in self.streams.keys() - {"dialler"}:
            os.close(self.streams.pop(name))

    def end_everything(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(-1, signal.SIGKILL)
        for shell in self.shells:
            shell.close()
        with suppress(ChildProcessError):
            while True:
                os.wait()
        for descriptor in self.streams.values():
            os.close(descriptor)
