"""Running one of a protocol's commands in a sandbox."""

import io
import secrets
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Literal

from reviews.execution.blame import hindrance
from reviews.execution.provisions import Provisions
from reviews.execution.reading.project import Project
from reviews.execution.sandbox.box import Execution, Sandbox, Taps
from reviews.execution.sandbox.network.log import host_of
from reviews.execution.sandbox.network.services import Services
from reviews.execution.scripts import prelude
from reviews.lab.engine import terminal
from reviews.lab.engine.judging import CommandResult
from reviews.lab.engine.pipes import CodeUnknown, Pipes
from reviews.lab.engine.terminal import Keeps, Terminal
from reviews.lab.engine.watch.observing import hosts_asked_for
from reviews.lab.engine.watch.trace import Trace, Tracing, strace_options
from reviews.lab.engine.workspace import WORK, Workspace, as_file

# Rocky's own scripts use no program that a tool could have put in the way.
_SYSTEM_PATH = "PATH=/usr/local/bin:/usr/bin:/bin\n"


@dataclass(frozen=True)
class Call:
    """One command, and how it is to be run."""

    command: str
    timeout: Decimal | None = None
    verbs: Mapping[str, str] = field(default_factory=dict)
    tracing: Tracing | None = None
    terminal: Terminal | None = None
    """By default, the one that the install left."""
    keeps: Keeps | None = None
    """What its result's `terminal` is to hold."""
    stdin: bytes | None = None
    saves_folder: bool = False
    gets_tools: bool = True
    """Whether a package manager or a Node that it names is fetched for it."""
    stage: Literal["build", "install", "use"] = "use"


class Bench:
    """A sandbox with a work folder."""

    def __init__(self, sandbox: Sandbox, project: Project, strace: str) -> None:
        self.on_output: Callable[[str], None] = lambda text: None
        self.terminal = Terminal()
        self.workspace = Workspace(self.run_script)
        self._sandbox = sandbox
        self._strace = strace
        self._provisions = Provisions(sandbox, project, self._provide)
        self._registries = {host_of(address) for address in sandbox.registry_addresses}
        self._pipes = Pipes()
        self.begin(Services())

    def begin(self, services: Services) -> None:
        """Start again with a new budget and these services."""
        self._services = services
        self._sandbox.offer(services)
        self._sandbox.renew_budget()

    @property
    def seconds_left(self) -> float:
        return self._sandbox.seconds_left

    def run_script(self, script: str, taps: Taps | None = None) -> Execution:
        """Run a script of Rocky's own, which is neither observed nor shown."""
        return self._sandbox.run(
            _SYSTEM_PATH + script, timeout=120, on_output=lambda _: self.on_output(""), taps=taps
        )

    def output_of(self, script: str) -> str:
        """What a script of Rocky's own prints."""
        printed = io.BytesIO()
        self.run_script(script, Taps(stdout=printed))
        return printed.getvalue().decode(errors="replace")

    def run(self, call: Call, taps: Taps | None = None) -> CommandResult:
        """Run a protocol's command in the work folder as it is."""
        text = "\n".join([call.command, *call.verbs.values()])
        lacked = self._provisions.make(text) if call.gets_tools else None
        shell = call.terminal or self.terminal
        saved_in = f"/tmp/.shell-{secrets.token_hex(8)}"
        stdout = io.BytesIO()
        trace = Trace(self._sandbox.host_at)
        taps = taps or Taps()
        variables = {**taps.variables, **self._services.variables}
        tracer = (self._strace, *strace_options(call.tracing)) if call.tracing else ()
        with as_file(call.stdin) as stdin:
            run = self._sandbox.run(
                _script(call, shell, saved_in),
                timeout=float(call.timeout) if call.timeout else None,
                on_output=self.on_output,
                taps=replace(
                    taps,
                    variables=variables,
                    stdin=stdin,
                    stdout=stdout,
                    tracer=tracer,
                    on_trace=trace.feed,
                ),
            )
        trace.finish()
        if call.keeps:
            saved = self.output_of(f"[ -f {saved_in} ] && cat {saved_in}; rm -f {saved_in}")
            shell = shell.after(call.keeps, saved, variables)

        run, lost = self._ending(call, run, trace)
        # An install that worked has found another source. A check may hide that it found none.
        if run.was_refused and not (call.keeps == "variables" and run.passed):
            lost = lost or "registry_login"
        if lacked and not run.passed:
            lost = lost or ("registry_login" if lacked.was_refused else "missing_tool")
        lost = lost or self._why_unserved(run)
        return CommandResult(
            run,
            stdout.getvalue(),
            self._hosts(run, trace),
            lost,
            trace=trace,
            terminal=shell,
            folder=self.workspace.save() if call.saves_folder and not lost else None,
        )

    def _provide(self, script: str, taps: Taps | None = None) -> Execution:
        """Run a script that fetches a package manager, or packs the checkout."""
        return self._sandbox.run(script, on_output=lambda _: self.on_output(""), taps=taps)

    def _ending(self, call: Call, run: Execution, trace: Trace) -> tuple[Execution, str | None]:
        """Return the run with the command's own exit code, or why that is not known."""
        if run.ending != "exited":
            is_out_of_time = run.ending == "timeout" and not self.seconds_left
            return run, "budget" if is_out_of_time else hindrance(call.command, run)
        # With a tracer, the sandbox has only the tracer's own code.
        code = trace.code if call.tracing else run.code
        if code is None:
            return replace(run, code=None), "watcher_lost"
        if code < 0:
            code = 128 - code  # As a shell reports a signal.
        try:
            code = self._pipes.exit_code(
                call.command, call.verbs, code, trace if call.tracing else None
            )
        except CodeUnknown:
            return replace(run, code=code), "closed_pipe"
        return replace(run, code=code), None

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
        return "service_failed" if "unreachable" in answers else None


def _script(call: Call, shell: Terminal, saved_in: str) -> str:
    script = "set -o pipefail; shopt -s expand_aliases\n"
    if call.stdin is not None:
        # A program cannot open /dev/stdin while that is a file of the host's.
        script += "/bin/cat > /tmp/.input; exec < /tmp/.input\n"
    save = terminal.save(call.keeps, saved_in) if call.keeps else ""
    script += prelude(WORK, restore=shell.restore, save=save)
    for name, body in call.verbs.items():
        # A verb may have the name of the program that it calls.
        script += f"function {name} ( unset -f {name}; eval {shlex.quote(body)} )\n"
    return f"{script}eval {shlex.quote(call.command)}"
