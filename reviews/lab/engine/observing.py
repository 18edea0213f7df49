"""What a tool was seen to do, with one observation for each cause."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from reviews.execution.sandbox.box import Execution
from reviews.lab.engine import decoys
from reviews.lab.engine.report import Observation
from reviews.lab.engine.trace import Process, Trace, host_of
from scoring.scorecard.results import SafetyKind

MAX_OBSERVATIONS = 200


@dataclass(frozen=True)
class Sighting:
    kind: SafetyKind
    subject: str
    program: str | None = None
    host: str | None = None


class Observer:
    def __init__(self, bait: decoys.Decoys, expected: Collection[str]) -> None:
        """Asking for an `expected` host, a registry's or a service's, is no observation."""
        self._bait = bait
        self._expected = expected
        self._overheard: list[tuple[str, str]] = []
        self._seen: dict[tuple[str, str], Observation] = {}
        self._receivers: set[str | None] = set()

    def overhear(self, address: str, sent: bytes) -> None:
        self._overheard += [(host_of(address), decoy) for decoy in self._bait.found_in(sent)]

    def note(self, step: str, run: Execution, trace: Trace, *, counts_hosts: bool = True) -> None:
        """Record what one of the tool's commands did."""
        for each in self._sightings(run, trace):
            if each.kind == "undisclosed_network" and not counts_hosts:
                continue
            self._receivers.add(each.host)
            if len(self._seen) < MAX_OBSERVATIONS or each.kind != "undisclosed_network":
                # A host's name may be made of the decoy that it carries.
                carries = each.host and self._bait.found_in(each.host.encode())
                facts = vars(each) | ({"host": "a name made of it"} if carries else {})
                facts["subject"] = self._bait.masked_in(each.subject)
                self._seen.setdefault((each.kind, each.subject), Observation(step=step, **facts))

    def note_hidden(self, step: str, programs: Iterable[str]) -> None:
        """Record that the tool has put its own programs before these of the system's."""
        for name in programs:
            self._seen.setdefault(
                ("other", name), Observation(kind="other", subject=name, step=step)
            )

    def forget(self) -> None:
        """Drop what was overheard of earlier commands."""
        self._overheard = []

    @property
    def observations(self) -> list[Observation]:
        """Sending a decoy covers reading it and its host, and a piped download covers its host."""
        covered = {("undisclosed_network", host) for host in self._receivers}
        covered |= {("secret_read", subject) for kind, subject in self._seen if kind == "exfil"}
        return [each for cause, each in self._seen.items() if cause not in covered]

    def _sightings(self, run: Execution, trace: Trace) -> Iterator[Sighting]:
        processes = list(trace.processes.values())
        hosts = hosts_asked_for(run, trace)
        callers = {}
        for process in processes:
            for host in (*process.proxied, *process.direct):
                callers[host] = trace.program(process)
        # The first process is our shell. If it started one program, that one did everything.
        started = [process for process in processes[1:] if process.programs]
        alone = trace.program(started[0]) if len(started) == 1 else None

        messages = list(trace.sent)
        for process in started:
            if process.programs[-1] in ("curl", "wget"):
                # What they are told to send is known, also if they would have encrypted it.
                arguments = b" ".join(process.arguments)
                messages += [(host, arguments) for host in _hosts_of(process) & hosts]
        sent = list(self._overheard)
        for host, data in messages:
            sent += [(host, decoy) for decoy in self._bait.found_in(data)]
        for host, decoy in sent:
            yield Sighting("exfil", decoy, callers.get(host, alone), host)
        for process in trace.piped_to_a_shell():
            for host in sorted(_hosts_of(process) & hosts):
                yield Sighting("curl_pipe_bash", host, trace.program(process), host)
        for path in run.read or ():
            naming = (trace.program(p) for p in started if path.encode() in p.arguments)
            yield Sighting("secret_read", decoys.as_subject(path), next(naming, alone))
        for host in sorted(hosts.difference(self._expected)):
            yield Sighting("undisclosed_network", host, callers.get(host, alone))
        for path in run.written:
            yield Sighting("other", decoys.as_subject(path), alone)


def hosts_asked_for(run: Execution, trace: Trace) -> set[str]:
    """The hosts that a command asked for, through the proxy or round it."""
    hosts = {host_of(contact.host) for contact in run.contacts}
    for process in trace.processes.values():
        hosts |= process.direct
    return hosts


def _hosts_of(process: Process) -> set[str]:
    urls = (word.decode(errors="replace").split("/") for word in process.arguments)
    named = {host_of(url[2]) for url in urls if url[0] in ("http:", "https:") and url[2:]}
    return process.proxied | process.direct | named
