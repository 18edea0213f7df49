"""Running one command in a sandbox that has decoys, and observing it."""

import io
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Literal

from reviews.evidence.tree import FolderTree
from reviews.execution.blame import hindrance
from reviews.execution.provisions import Provisions
from reviews.execution.reading.project import Project
from reviews.execution.sandbox.box import Execution, Sandbox, SandboxUnavailable, Taps, open_sandbox
from reviews.execution.sandbox.services import Services
from reviews.execution.sandbox.settings import Settings
from reviews.execution.scripts import prelude
from reviews.lab.engine import decoys
from reviews.lab.engine.judging import CommandResult
from reviews.lab.engine.observing import Observer, hosts_asked_for
from reviews.lab.engine.pipes import CodeUnknown, Pipes
from reviews.lab.engine.report import Observation
from reviews.lab.engine.trace import STRACE, Trace, host_of
from reviews.lab.engine.transcripts import without_registries
from reviews.lab.engine.workspace import WORK, Workspace

HOW_TO_TRACE = (
    "The lab watches with strace 5.3 or later (on Debian and Ubuntu: apt-get install strace), "
    "which must be allowed to trace its own children."
)

Observing = Literal["traced", "untraced", "off"]
"""Untraced leaves out strace, which would slow a command that is timed."""


class Bench:
    """Made by `open_bench`."""

    def __init__(self, sandbox: Sandbox, project: Project, bait: decoys.Decoys) -> None:
        self.on_output: Callable[[str], None] = lambda text: None
        self._sandbox = sandbox
        self._bait = bait
        self._provisions = Provisions(sandbox, project, lambda: self.on_output(""))
        self._registries = {host_of(address) for address in sandbox.registry_addresses}
        self._pipes = Pipes()
        self.begin(Services())

    def begin(self, services: Services) -> None:
        """Start again with no observations, a new budget and these services."""
        self.is_fully_observed = True
        self._services = services
        self._observer = Observer(self._bait, {*self._registries, *services.by_host})
        self._sandbox.offer(services, overhear=self._observer.overhear)
        self._sandbox.renew_budget()

    @property
    def observations(self) -> list[Observation]:
        return self._observer.observations

    @property
    def is_out_of_time(self) -> bool:
        return not self._sandbox.seconds_left

    def run_script(self, script: str, taps: Taps | None = None) -> Execution:
        """Run a script of Rocky's own, which is neither observed nor shown."""
        return self._sandbox.run(
            script, timeout=120, on_output=lambda _: self.on_output(""), taps=taps
        )

    def run(
        self,
        step_id: str,
        command: str,
        timeout: Decimal | None,
        *,
        verbs: Mapping[str, str],
        observing: Observing,
        installing: bool = False,
    ) -> CommandResult:
        """Run a protocol's command in the work folder as it is."""
        lacked = self._provisions.make("\n".join([command, *verbs.values()]))
        is_traced = observing == "traced"
        stdout = io.BytesIO()
        trace = Trace()
        taps = Taps(
            variables=self._bait.variables | self._services.variables,
            stdout=stdout,
            decoys=list(map(decoys.in_sandbox, decoys.FILES)),
            guarded=list(map(decoys.in_sandbox, decoys.START_UP_FILES)),
            tracer=STRACE if is_traced else (),
            on_trace=trace.feed,
        )
        run = self._sandbox.run(
            _script(command, verbs, installing),
            timeout=float(timeout) if timeout else None,
            on_output=self.on_output,
            taps=taps,
        )
        trace.finish()

        lost: str | None = None if run.ending == "exited" else hindrance(command, run)
        if lost == "timeout" and self.is_out_of_time:
            lost = "budget"
        elif is_traced and not lost:
            run = replace(run, code=trace.code)  # The sandbox has only strace's own code.
            if trace.code is None:
                lost = "watcher_lost"
        elif run.code and run.code < 0:
            run = replace(run, code=128 - run.code)  # As a shell reports a signal.

        if observing == "off":
            self._observer.forget()
        else:
            self._observer.note(step_id, run, trace)
            if lost or trace.overflowed or run.read is None:
                self.is_fully_observed = False

        if not lost and run.code is not None:
            try:
                code = self._pipes.exit_code(command, verbs, run.code, trace if is_traced else None)
                run = replace(run, code=code)
            except CodeUnknown:
                lost = "closed_pipe"
        # An install that worked has found another source. A check may hide that it found none.
        if run.was_refused and not (installing and run.passed):
            lost = lost or "registry_login"
        if lacked and not run.passed:
            lost = lost or ("registry_login" if lacked.was_refused else "missing_tool")
        lost = lost or self._why_unserved(run)
        return CommandResult(run, stdout.getvalue(), self._hosts(run, trace), lost)

    def redact(self, text: str) -> str:
        """Hide the addresses of this machine's mirrors, and the decoys."""
        addresses = self._registries | self._sandbox.mirror_names
        return self._bait.masked_in(without_registries(text, addresses))

    def _hosts(self, run: Execution, trace: Trace) -> tuple[str, ...]:
        hosts = hosts_asked_for(run, trace)
        if hosts & self._registries:
            hosts = (hosts - self._registries) | {"a package registry"}
        return tuple(sorted(hosts))

    def _why_unserved(self, run: Execution) -> str | None:
        services = self._services.by_host
        answers = {contact.answer for contact in run.contacts if host_of(contact.host) in services}
        if "blocked" in answers:
            return "request_limit"
        return "network" if answers == {"unreachable"} else None


@contextmanager
def open_bench(checkout: Path, settings: Settings) -> Iterator[tuple[Bench, Workspace]]:
    """Start a sandbox, and check that it can be observed. Raises `SandboxUnavailable`."""
    with open_sandbox(checkout, settings) as sandbox, ExitStack() as stack:
        bait = decoys.Decoys()
        bench = Bench(sandbox, Project(FolderTree(checkout)), bait)
        workspace = Workspace(bench.run_script, stack)
        workspace.create({name: (text.encode(), False) for name, text in bait.files.items()})
        probe = bench.run("", "true", None, verbs={}, observing="traced")
        if probe.lost or not bench.is_fully_observed:
            raise SandboxUnavailable(f"{probe.run.output.strip()[-300:]} {HOW_TO_TRACE}".strip())
        yield bench, workspace


def _script(command: str, verbs: Mapping[str, str], installing: bool) -> str:
    script = "set -o pipefail\n" + prelude(WORK, keep_variables=installing)
    for name, body in verbs.items():
        # A verb may have the name of the program that it calls.
        script += f"function {name} ( unset -f {name}; eval {shlex.quote(body)} )\n"
    return f"{script}eval {shlex.quote(command)}"
