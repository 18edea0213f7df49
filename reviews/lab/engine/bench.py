"""The lab's sandbox: decoys, fresh fixtures for each command, and a watch on the tool."""

import io
import os
import re
import shlex
import shutil
import tarfile
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import IO, Literal

from reviews.evidence.terminal import without_codes
from reviews.evidence.tree import FolderTree
from reviews.execution.blame import hindrance
from reviews.execution.provisions import Provisions
from reviews.execution.reading.project import Project
from reviews.execution.sandbox.box import Execution, Sandbox, SandboxUnavailable, Taps, open_sandbox
from reviews.execution.sandbox.services import Services
from reviews.execution.sandbox.settings import Settings
from reviews.execution.scripts import MAKE_VIRTUALENV, prelude
from reviews.lab.engine import decoys
from reviews.lab.engine.judging import Seen
from reviews.lab.engine.pipes import CodeUnknown, Pipes
from reviews.lab.engine.trace import STRACE, Trace, host_of
from reviews.lab.engine.watching import Watch
from scoring.formats import InputError

BUDGET_SECONDS = 1_800
MAX_FIXTURES_MB = 200
TRANSCRIPT_CHARACTERS = 4_000
WORK = "/tmp/work"
HOW_TO_WATCH = (
    "The lab watches with strace 5.3 or later (on Debian and Ubuntu: apt-get install strace), "
    "which must be allowed to trace its own children."
)

Watching = Literal["closely", "lightly", "no"]
"""Lightly leaves out strace, which would slow a command that is timed."""

_FRESH = f"chmod -R u+rwX {WORK} 2>/dev/null; rm -rf {WORK} && mkdir {WORK}"


def lacking(settings: Settings) -> list[str]:
    """The programs that the lab needs, and that this machine does not have."""
    path = os.pathsep.join([*(f"{prefix}/bin" for prefix in settings.tools), os.defpath])
    found = {"bubblewrap": shutil.which(settings.bubblewrap)}
    found["strace"] = shutil.which("strace", path=f"{path}{os.pathsep}/usr/local/bin")
    return [name for name, place in found.items() if not place]


def lab_settings(environ: Mapping[str, str] = os.environ) -> Settings:
    """The audits' settings, with a budget of the lab's own."""
    budget = environ.get("ROCKY_LAB_BUDGET_SECONDS", "").strip() or str(BUDGET_SECONDS)
    if not re.fullmatch(r"[1-9][0-9]{0,6}", budget):
        raise InputError(f"ROCKY_LAB_BUDGET_SECONDS: {budget!r} is not a whole number of seconds")
    return replace(Settings.from_environment(environ), budget_seconds=int(budget))


class Bench:
    """Made by `open_bench`."""

    def __init__(self, sandbox: Sandbox, stack: ExitStack, project: Project) -> None:
        self.sandbox, self._stack, self._bait = sandbox, stack, decoys.Decoys()
        self.on_output: Callable[[str], None] = lambda text: None
        self._provisions = Provisions(sandbox, project, lambda: self.on_output(""))
        self._registries = {host_of(address) for address in sandbox.registry_addresses}
        self._pipes = Pipes()
        self.begin(Services())

    def begin(self, services: Services) -> None:
        """Start a new watch, with a new budget and these services."""
        self.watch, self.watched = Watch(self._bait, {*self._registries, *services.by_host}), True
        self.sandbox.offer(services, overhear=self.watch.overhear)
        self.sandbox.renew_budget()

    def furnish(self) -> None:
        home = archive({name: (text.encode(), False) for name, text in self._bait.files.items()})
        with home:
            run = self.quietly(f"tar -xC ~ && mkdir {WORK} && {MAKE_VIRTUALENV}", Taps(stdin=home))
        if not run.passed:
            raise SandboxUnavailable(f"The sandbox has no virtualenv: {run.output.strip()[-300:]}")
        probe = self.run("", "true", None)
        if probe.lost or not self.watched:
            raise SandboxUnavailable(f"{probe.run.output.strip()[-300:]} {HOW_TO_WATCH}".strip())

    def quietly(self, script: str, taps: Taps | None = None) -> Execution:
        return self.sandbox.run(
            script, timeout=120, on_output=lambda _: self.on_output(""), taps=taps
        )

    def lay_out(self, fixtures: IO[bytes] | None, *, over_the_last: bool = False) -> bool:
        if fixtures:
            fixtures.seek(0)
        scripts = [_FRESH] * (not over_the_last) + [f"tar -xC {WORK}"] * bool(fixtures)
        return self.quietly(" && ".join(scripts), Taps(stdin=fixtures)).passed

    def keep_fixtures(self) -> IO[bytes] | None:
        """The folder as it now is, held outside the sandbox where no tool can change it."""
        kept = self._stack.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
        taps = Taps(stdout=kept, output_mb=MAX_FIXTURES_MB)
        return kept if self.quietly(f"tar -cC {WORK} .", taps).passed else None

    def run(
        self,
        step: str,
        command: str,
        timeout: Decimal | None,
        *,
        verbs: Mapping[str, str] | None = None,
        watching: Watching = "closely",
        installing: bool = False,
    ) -> Seen:
        """Run a command in the fixtures as they are laid out."""
        lacked = self._provisions.make("\n".join([command, *(verbs or {}).values()]))
        script = "set -o pipefail\n" + prelude(WORK, keep_variables=installing)
        # A verb may have the name of the program that it calls.
        for name, body in (verbs or {}).items():
            script += f"function {name} ( unset -f {name}; eval {shlex.quote(body)} )\n"
        stdout, trace, services = io.BytesIO(), Trace(), self.sandbox.services
        taps = Taps(
            variables=self._bait.variables | services.variables,
            stdout=stdout,
            decoys=list(map(decoys.in_sandbox, decoys.FILES)),
            guarded=list(map(decoys.in_sandbox, decoys.START_UP_FILES)),
            tracer=STRACE if watching == "closely" else (),
            on_trace=trace.feed,
        )
        run = self.sandbox.run(
            f"{script}eval {shlex.quote(command)}",
            timeout=float(timeout) if timeout else None,
            on_output=self.on_output,
            taps=taps,
        )
        trace.finish()
        lost: str | None = None if run.ending == "exited" else hindrance(command, run)
        if lost == "timeout" and not self.sandbox.seconds_left:
            lost = "budget"
        elif not lost and watching == "closely":
            run, lost = (
                replace(run, code=trace.code),
                "watcher_lost" if trace.code is None else None,
            )
        elif run.code and run.code < 0:
            run = replace(run, code=128 - run.code)
        if watching == "no":
            self.watch.forget()
        else:
            self.watch.note(step, run, trace)
            self.watched &= not (lost or trace.overflowed or run.read is None)
        if not lost and run.code is not None:
            traced = trace if watching == "closely" else None
            try:
                code = self._pipes.exit_code(command, verbs or {}, run.code, traced)
                run = replace(run, code=code)
            except CodeUnknown:
                lost = "closed_pipe"
        # An install that worked has found another source. A check may hide that it found none.
        if run.was_refused and not (installing and run.passed):
            lost = lost or "registry_login"
        if lacked and not run.passed:
            lost = lost or ("registry_login" if lacked.was_refused else "missing_tool")
        return Seen(run, stdout.getvalue(), self._hosts(run, trace), lost or self._unserved(run))

    def cleared(self, text: str) -> str:
        """Without the addresses of this machine's mirrors, and without decoys."""
        for name in sorted(self.sandbox.mirror_names | self._registries, key=len, reverse=True):
            text = re.sub(rf"https?://{re.escape(name)}(?![\w.-])[^\s'\"]*", "[registry]", text)
            if host_of(name) not in ("localhost", "127.0.0.1") or ":" in name:
                text = re.sub(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", "[registry]", text)
        return self._bait.masked_in(text)

    def transcript(self, output: str) -> str:
        """Cut between words, so that no part of a secret is left for redaction to miss."""
        text = self.cleared(without_codes(output)).replace("\r\n", "\n")
        text = re.sub(r"[\x00-\x08\x0b-\x1f\x7f]", "", text.replace("\r", "\n"))
        if len(text) > TRANSCRIPT_CHARACTERS:
            half = TRANSCRIPT_CHARACTERS // 2 - 3
            head, tail = text[:half], text[-half:]
            head, tail = re.sub(r"\S{0,200}\Z", "", head), re.sub(r"\A\S{0,200}", "", tail)
            text = f"{head}\n[…]\n{tail}"
        return text.rstrip()

    def _hosts(self, run: Execution, trace: Trace) -> tuple[str, ...]:
        hosts = {host_of(contact.host) for contact in run.contacts}
        hosts |= {host for process in trace.processes.values() for host in process.direct}
        return tuple(sorted({"a package registry" if h in self._registries else h for h in hosts}))

    def _unserved(self, run: Execution) -> str | None:
        by_host = self.sandbox.services.by_host
        answers = {contact.answer for contact in run.contacts if host_of(contact.host) in by_host}
        if "blocked" in answers:
            return "request_limit"
        return "network" if answers == {"unreachable"} else None


@contextmanager
def open_bench(checkout: Path, settings: Settings) -> Iterator[Bench]:
    """Raises `SandboxUnavailable`."""
    with ExitStack() as stack:
        sandbox = stack.enter_context(open_sandbox(checkout, settings))
        bench = Bench(sandbox, stack, Project(FolderTree(checkout)))
        bench.furnish()
        yield bench


def archive(files: Mapping[str, tuple[bytes, bool]]) -> IO[bytes]:
    """A tar file of these contents, each executable or not. The caller closes it."""
    file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
    with tarfile.open(fileobj=file, mode="w") as tar:
        for path, (content, executable) in files.items():
            entry = tarfile.TarInfo(path)
            entry.size, entry.mode = len(content), 0o755 if executable else 0o644
            entry.mtime = 1_700_000_000
            tar.addfile(entry, io.BytesIO(content))
    file.seek(0)
    return file
