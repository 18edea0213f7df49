"""Everything that an audit found, as one value that can be stored as JSON."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, Self

from reviews.audits.engine.github import CiEvidence
from reviews.audits.engine.plan import Plan
from reviews.execution.planning.plan import Phase, Step
from reviews.execution.reasons import Reason
from reviews.execution.sandbox.network.log import Contact
from scoring.dx.editing import EditorInput, amend
from scoring.dx.judge import Result, judge
from scoring.dx.record import Record, Seconds
from scoring.dx.standard import EvidenceLabel
from scoring.formats.schema import Format

# Raise it with any change to the planner, the runner or a checklist that could move a result.
ENGINE = "3"


class StepResult(Format):
    """What became of one step. `failed` is the repository's failure, and `unverified` is ours.

    A fallback that was not needed is `skipped`.
    `started` counts seconds from the first step, and is absent for a step that was not run.
    """

    phase: Phase
    command: str
    guessed: bool
    status: Literal["passed", "failed", "unverified", "skipped"]
    reason: Reason | None = None
    started: Seconds | None = None
    seconds: Seconds | None = None
    exit_code: int | None = None
    answered: bool = False
    output: str = ""
    hosts: tuple[Contact, ...] = ()
    fallback: int = 0

    @property
    def label(self) -> str:
        """The command's first line, marked as code."""
        first, _, rest = self.command.partition("\n")
        return f"`{first[:100]}{' …' if rest else ''}`"

    @property
    def failure(self) -> str:
        """One sentence on how a failed step ended."""
        if self.exit_code is None:
            return f"{self.label} ran past its gate's time limit."
        return f"{self.label} exited with code {self.exit_code}."


class Repeat(Format):
    passed: bool
    seconds: Seconds


class Check(Format):
    """One line of an area's checklist. `detail` is its evidence."""

    area: str
    title: str
    points: int
    status: Literal["passed", "failed", "not_observed"]
    evidence: EvidenceLabel
    detail: str


class Outcome(Format):
    """`steps` line up with `plan.steps`. `no_sandbox` says why nothing was run, and what to do.

    `busy` says why the seconds of the repeats do not count.
    """

    engine: str
    plan: Plan
    steps: tuple[StepResult, ...]
    repeats: tuple[Repeat, ...] = ()
    busy: str | None = None
    checks: tuple[Check, ...]
    hosts: tuple[Contact, ...] = ()
    ci: CiEvidence | None = None
    no_sandbox: str | None = None
    record: Record
    result: Result

    def data(self) -> dict[str, Any]:
        return super().data() | {"result": self.result.data()}

    @property
    def pinnable(self) -> bool:
        """Whether the run was clean: it had steps, and every one that counts passed."""
        return {step.status for _, step in counted(self.plan, self.steps)} == {"passed"}

    def amended(self, edits: EditorInput) -> Self:
        """The outcome with an editor's input applied to its record, and judged again."""
        record = amend(self.record, edits)
        return self.model_copy(update={"record": record, "result": judge(record)})


def counted(plan: Plan, results: Sequence[StepResult]) -> list[tuple[Step, StepResult]]:
    """The install, and the one way through each journey that was judged, or else the first."""
    pairs = list(zip(plan.steps, results, strict=False))
    taken = ways(pairs)
    chosen: dict[bool, int] = {}
    for journey, way in sorted(taken, key=lambda key: not is_judged(taken[key])):
        chosen.setdefault(journey, way)
    return [
        (step, result)
        for step, result in pairs
        if step.phase == "install" or step.order[:2] in chosen.items()
    ]


def ways(pairs: Sequence[tuple[Step, StepResult]]) -> dict[tuple[bool, int], list[StepResult]]:
    """The results after the install, by journey and fallback number."""
    found: dict[tuple[bool, int], list[StepResult]] = {}
    for step, result in pairs:
        if step.phase != "install":
            found.setdefault(step.order[:2], []).append(result)
    return found


def is_judged(way: Sequence[StepResult]) -> bool:
    """Whether these steps all passed, or met a failure of the repository's."""
    statuses = {result.status for result in way}
    return statuses == {"passed"} or "failed" in statuses


def total(contacts: list[Contact]) -> tuple[Contact, ...]:
    """Contacts with one row for each host and answer."""
    counts: Counter[Contact] = Counter()
    for contact in contacts:
        counts[contact.model_copy(update={"count": 0})] += contact.count
    rows = (row.model_copy(update={"count": count}) for row, count in counts.items())
    return tuple(sorted(rows, key=lambda row: (row.host, row.answer)))
