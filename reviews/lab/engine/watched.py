"""The tool's sandbox, which has decoys, and in which every command of the tool is observed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reviews.evidence.tree import FolderTree
from reviews.execution.reading.project import Project
from reviews.execution.sandbox.box import Sandbox, SandboxUnavailable, Taps, open_sandbox
from reviews.execution.sandbox.services import Services
from reviews.execution.sandbox.settings import Settings
from reviews.lab.engine import decoys, programs
from reviews.lab.engine.bench import Bench, Call
from reviews.lab.engine.judging import CommandResult
from reviews.lab.engine.observing import Observer
from reviews.lab.engine.report import Observation
from reviews.lab.engine.settings import find_strace
from reviews.lab.engine.terminal import Terminal
from reviews.lab.engine.transcripts import without_registries

HOW_TO_TRACE = (
    "The lab watches with strace 5.3 or later (on Debian and Ubuntu: apt-get install strace), "
    "which must be allowed to trace its own children."
)


class WatchedBench(Bench):
    """Made by `open_watched`."""

    def __init__(self, sandbox: Sandbox, project: Project, strace: str) -> None:
        self.bait = decoys.Decoys()
        super().__init__(sandbox, project, strace)

    def begin(self, services: Services) -> None:
        """Start again with no observations, a new budget and these services."""
        super().begin(services)
        self.is_fully_observed = True
        self._observer = Observer(self.bait, {*self._registries, *services.by_host})

    @property
    def observations(self) -> list[Observation]:
        return self._observer.observations

    def observe(self, step_id: str, call: Call) -> CommandResult:
        """Run a command of the tool, and record what it does."""
        self._observer.forget()
        taps = Taps(
            variables=self.bait.variables,
            decoys=list(map(decoys.in_sandbox, decoys.FILES)),
            guarded=list(map(decoys.in_sandbox, decoys.START_UP_FILES)),
        )
        result = self.run(call, taps)
        self._observer.note(step_id, result.run, result.trace, counts_hosts=call.counts_hosts)
        if result.run.code is None or result.run.read is None or result.trace.overflowed:
            self.is_fully_observed = False
        if call.tracing:  # A timed repeat has been traced once already.
            self._observer.note_hidden(step_id, programs.hiding(self.programs(result.terminal)))
        return result

    def programs(self, terminal: Terminal) -> list[str]:
        """The programs of its own that the sandbox has on this terminal's PATH, in order."""
        path = terminal.variables.get("PATH", self._sandbox.path)
        return self.output_of(programs.listing(path)).split("\0")[:-1]

    def redact(self, text: str) -> str:
        """Hide the addresses of this machine's mirrors, and the decoys."""
        addresses = self._registries | self._sandbox.mirror_names
        return self.bait.masked_in(without_registries(text, addresses))

    def _overhear(self, address: str, sent: bytes) -> None:
        self._observer.overhear(address, sent)


@contextmanager
def open_watched(
    checkout: Path, settings: Settings, history: Path | None = None
) -> Iterator[WatchedBench]:
    """Start a sandbox, and check that it can be observed. Raises `SandboxUnavailable`."""
    with open_sandbox(checkout, settings, history) as sandbox:
        if not (strace := find_strace(settings)):
            raise SandboxUnavailable(HOW_TO_TRACE)
        bench = WatchedBench(sandbox, Project(FolderTree(checkout)), strace)
        files = {name: (text.encode(), False) for name, text in bench.bait.files.items()}
        bench.workspace.create(files)
        probe = bench.observe("", Call("true", tracing="processes"))
        if probe.lost or not bench.is_fully_observed:
            raise SandboxUnavailable(f"{probe.run.output.strip()[-300:]} {HOW_TO_TRACE}".strip())
        yield bench
