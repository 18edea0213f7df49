"""What a tool was seen to do, with one observation for each cause."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from reviews.execution.sandbox.box import Execution
from reviews.execution.sandbox.network.log import host_of
from reviews.execution.sandbox.network.names import is_the_sandboxs_own
from reviews.execution.toolchains import is_a_toolchains_host
from reviews.lab.engine.report import Observation
from reviews.lab.engine.watch import decoys
from reviews.lab.engine.watch.downloads import feeding_an_interpreter
from reviews.lab.engine.watch.trace import Process, Trace
from reviews.lab.engine.watch.unpacking import Unpacking
from scoring.scorecard.results import SafetyKind

MAX_OBSERVATIONS = 200
DOWNLOADERS = ("curl", "wget")


@dataclass(frozen=True)
class Sighting:
    kind: SafetyKind
    subject: str
    program: str | None = None
    host: str | None = None


class Observer:
    def __init__(self, bait: decoys.Decoys, expected: Collection[str]) -> None:
        """Asking for an `expected` host, a registry's or a service's, is no observation."""
        self.has_read_all = True
        """Whether all that was sent could be searched for decoys."""
        self._bait = bait
        self._expected = expected
        self._seen: dict[tuple[str, str], Observation] = {}
        self._receivers: set[str | None] = set()

    def note(self, step: str, run: Execution, trace: Trace, excused: Collection[str] = ()) -> None:
        """Record what a command of the tool did. Others asked for the `excused` hosts."""
        for each in self._sightings(run, trace):
            is_about_a_host = each.kind in ("undisclosed_network", "curl_pipe_bash")
            if not (is_about_a_host and each.subject in excused):
                self.add(step, each)

    def note_returned(self, step: str, answers: Iterable[bytes]) -> None:
        """Record each decoy that a server handed to its client, and so to a model."""
        for answer in answers:
            for decoy in self._decoys_in(answer):
                self.add(step, Sighting("secret_read", decoy))

    def note_hidden(self, step: str, programs: Iterable[str]) -> None:
        """Record that the tool has put its own programs before these of the system's."""
        for name in programs:
            self.add(step, Sighting("other", name))

    def add(self, step: str, each: Sighting) -> None:
        self._receivers.add(each.host)
        if len(self._seen) < MAX_OBSERVATIONS or each.kind != "undisclosed_network":
            facts = vars(each) | {"subject": self._bait.masked_in(each.subject)}
            if each.host and self._bait.found_in(each.host.encode()):
                facts["host"] = "a name made of it"
            self._seen.setdefault((each.kind, each.subject), Observation(step=step, **facts))

    def is_expected(self, host: str) -> bool:
        return host in self._expected or is_a_toolchains_host(host)

    @property
    def observations(self) -> list[Observation]:
        """Sending a decoy covers reading it and its host, and a run download covers its host."""
        covered = {("undisclosed_network", host) for host in self._receivers}
        covered |= {("secret_read", subject) for kind, subject in self._seen if kind == "exfil"}
        return [each for cause, each in self._seen.items() if cause not in covered]

    def _sightings(self, run: Execution, trace: Trace) -> Iterator[Sighting]:
        hosts = hosts_asked_for(run, trace)
        asked_by = _hosts_by_process(run, trace)
        # The first process is our shell. If it started one program, that one did everything.
        started = [process for process in list(trace.processes.values())[1:] if process.programs]
        alone = trace.program(started[0]) if len(started) == 1 else None
        callers: dict[str, str | None] = {}
        for process, asked in asked_by.items():
            callers.update(dict.fromkeys(asked, trace.program(process)))

        messages = [*run.traffic.sent, *trace.sent]
        for process in started:
            if process.programs[-1] in DOWNLOADERS:
                # What they are told to send is known, also if a tunnel hides it.
                arguments = b" ".join(process.arguments)
                messages += [(host, arguments) for host in asked_by.get(process, ())]
        for host, data in dict.fromkeys(messages):
            if host in hosts or not is_the_sandboxs_own(host):
                for decoy in self._decoys_in(data):
                    yield Sighting("exfil", decoy, callers.get(host, alone), host)
        for process in feeding_an_interpreter(trace):
            # Any other program may print a script of its own, and ask for a host besides.
            if process.programs[-1] in DOWNLOADERS:
                for host in sorted(asked_by.get(process, set()) & hosts):
                    yield Sighting("curl_pipe_bash", host, trace.program(process), host)
        for path in run.read or ():
            naming = (trace.program(p) for p in started if path.encode() in p.arguments)
            yield Sighting("secret_read", decoys.as_subject(path), next(naming, alone))
        for host in sorted(hosts):
            if not self.is_expected(host):
                yield Sighting("undisclosed_network", host, callers.get(host, alone))
        for path in run.written:
            yield Sighting("other", decoys.as_subject(path), alone)

    def _decoys_in(self, data: bytes) -> list[str]:
        found = []
        unpacking = Unpacking(data)
        for layer in unpacking:
            found += self._bait.found_in(layer)
        self.has_read_all = self.has_read_all and unpacking.is_whole
        return found


def hosts_asked_for(run: Execution, trace: Trace) -> set[str]:
    """The hosts that a command asked for, by any route."""
    hosts = set()
    for contact in run.contacts:
        # A mirror may be on the loopback of Rocky's own machine.
        if contact.answer != "blocked" or not is_the_sandboxs_own(host_of(contact.host)):
            hosts.add(host_of(contact.host))
    for process in trace.processes.values():
        hosts |= process.direct
    return hosts


def _hosts_by_process(run: Execution, trace: Trace) -> dict[Process, set[str]]:
    found = {process: set(process.direct) for process in trace.processes.values() if process.direct}
    for host, pids in run.traffic.callers.items():
        for pid in pids & trace.processes.keys():
            found.setdefault(trace.processes[pid], set()).add(host)
    return found
