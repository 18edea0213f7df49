"""One bash script of a step's, under the limits, the filter and any tracer."""

import os
import resource
import socket
import subprocess
import time
from typing import Any

from .calls import FilteredCalls, load_filter
from .limits import Limits


class Shell:
    def __init__(
        self, script: str, order: dict[str, Any], streams: dict[str, int], limits: Limits
    ) -> None:
        """Start it. `streams` has its `output`, and may have `stdin`, `stdout` and `trace`."""
        command = ["/bin/bash", "-c", script]
        if trace := streams.get("trace"):
            command[2] = f"exec {trace}>&-; {script}"
            command = ["/usr/bin/env", *order["tracer"], f"--output=/dev/fd/{trace}", *command]
        ours, theirs = socket.socketpair()

        def restrict() -> None:
            limits.impose()
            socket.send_fds(theirs, [b"."], [load_filter(order["filter"])])

        with ours, theirs:
            self.process = subprocess.Popen(
                command,
                env=order["environment"],
                stdin=streams.get("stdin", subprocess.DEVNULL),
                stdout=streams.get("stdout", streams["output"]),
                stderr=streams["output"],
                pass_fds=[trace] if trace else [],
                start_new_session=True,
                preexec_fn=restrict,
            )
            self.started = time.monotonic()
            _, [listener], _, _ = socket.recv_fds(ours, 1, 1)
        self.ended: float | None = None
        self.is_traced = bool(trace)
        """If so, `process` is the tracer, which lasts for as long as any child of the script."""
        self.calls = FilteredCalls(listener, order)
        self.exit_signal = os.pidfd_open(self.process.pid)
        self._limits = limits

    @property
    def code(self) -> int | None:
        return self.process.returncode

    def collect(self) -> None:
        """Note the end, the exit code and the peak memory, once `exit_signal` can be read."""
        self.ended = time.monotonic()
        _, status, usage = os.wait4(self.process.pid, 0)
        # A child's peak starts at this process's own, so only a higher one says anything.
        if usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss:
            self._limits.peak_bytes = max(self._limits.peak_bytes, usage.ru_maxrss * 1024)
        self.process.returncode = os.waitstatus_to_exitcode(status)

    def close(self) -> None:
        """Call this once it has been killed."""
        self.process.wait()
        os.close(self.exit_signal)
        os.close(self.calls.listener)
