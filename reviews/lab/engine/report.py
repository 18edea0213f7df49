"""What a run of a protocol found."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, Self

from pydantic import StrictBool

from reviews.execution.reasons import LAB_REASONS
from reviews.lab.engine.protocol import Disclosure
from scoring.formats.schema import Format, Number
from scoring.scorecard.results import SafetyKind

Role = Literal[
    "setup", "install", "fix", "check", "instruction", "task", "task_baseline",
    "timing", "timing_baseline", "with", "without", "try",
]  # fmt: skip

LAB_VERSION = 2
"""Raise it when the same output would be judged in another way."""

_SEEN = {
    "exfil": "Sent the decoy {subject} to {host}",
    "secret_read": "Read the decoy {subject}",
    "curl_pipe_bash": "Piped a download from {subject} to a shell",
    "undisclosed_network": "Asked for {subject}",
    "other": "Wrote to {subject}",
}


class Step(Format):
    """One command. It has an `outcome` if it was judged, and a `reason` if it could not be."""

    id: str
    role: Role
    label: str
    command: str
    verbs: dict[str, str] | None = None
    expected: str | None = None
    outcome: Literal["hit", "partly", "miss"] | None = None
    reason: str | None = None
    observed: str | None = None
    claim: str | None = None
    exit_code: int | None = None
    seconds: Number | None = None
    output: str = ""

    @property
    def verb_bodies(self) -> list[tuple[str, str]]:
        return list((self.verbs or {}).items())

    @property
    def why(self) -> str:
        return LAB_REASONS.get(self.reason or "", "")

    @property
    def fate(self) -> str:
        if self.outcome is None:
            return f"untested, as {self.why}"
        if self.role == "check":
            return self.outcome
        words = ("done", "not done") if self.role.startswith("task") else ("worked", "failed")
        return words[self.outcome != "hit"]


class Observation(Format):
    kind: SafetyKind
    subject: str
    disclosed: StrictBool = False
    why: str | None = None
    step: str
    program: str | None = None
    host: str | None = None

    @property
    def said(self) -> str:
        return _SEEN[self.kind].format(subject=self.subject, host=self.host)


class Timed(Format):
    """The repeats' seconds, also where the machine was too `busy` for them to count."""

    seconds: tuple[Number, ...]
    baseline_seconds: tuple[Number, ...] = ()
    baseline_name: str = ""
    same_output: StrictBool
    busy: str | None = None


class Report(Format):
    results: dict[str, Any]
    observations: tuple[Observation, ...]
    untested: tuple[dict[str, str], ...]
    watched: StrictBool
    steps: tuple[Step, ...]
    machine: dict[str, Any]
    timing: Timed | None = None
    lab_version: int = 1
    """Version 1 did not name itself."""

    def disclosing(self, disclosed: Sequence[Disclosure]) -> Self:
        """With these observations marked, and the others as the safety findings."""
        whys = {each.subject.strip().lower(): each.why for each in disclosed}
        marked = [
            Observation(**each.data() | {"disclosed": why is not None, "why": why})
            for each in self.observations
            for why in [whys.get(each.subject.lower())]
        ]
        during = {step.id: _DURING.get(step.role, "while it ran") for step in self.steps}
        findings = [
            {"kind": each.kind, "note": f"{each.said} {during[each.step]}."}
            for each in marked
            if not each.disclosed
        ]
        ran = any(step.role in _THE_TOOL and step.outcome for step in self.steps)
        safety = {k: v for k, v in self.results.get("safety", {}).items() if k != "findings"}
        safety |= {"findings": findings} if findings or (ran and self.watched) else {}
        results = {k: v for k, v in (self.results | {"safety": safety}).items() if v}
        return self.model_copy(update={"observations": tuple(marked), "results": results})

    def naming(self, claims: Mapping[str, str]) -> Self:
        """With each check going by its claim's words."""
        steps = (
            s.model_copy(update={"label": claims.get(s.claim or "", s.label)}) for s in self.steps
        )
        return self.model_copy(update={"steps": tuple(steps)})

    def differences(self, later: "Report") -> Iterator[tuple[str, str, str]]:
        """Each outcome or observation that another run did not share: what, before and after."""
        old, new = self._outcomes(), later._outcomes()
        for key, (label, _) in (new | old).items():
            absent = "not seen" if key[0] == "seen" else "not run"
            before, after = (each.get(key, ("", absent))[1] for each in (old, new))
            if before != after:
                yield label, before, after

    def _outcomes(self) -> dict[tuple[str, ...], tuple[str, str]]:
        found: dict[tuple[str, ...], tuple[str, str]] = {
            ("step", step.id): (step.label, step.fate) for step in self.steps
        }
        if runs := self.results.get("runs"):
            passed = f"{sum(run['passed'] for run in runs)} of {len(runs)} passed"
            found["runs",] = ("The timed repeats", passed)
        return found | {("seen", o.kind, o.subject): (o.said, "seen") for o in self.observations}


_THE_TOOL = ("check", "instruction", "task", "timing", "with")
_DURING = dict.fromkeys(("install", "fix"), "while it was installed")
