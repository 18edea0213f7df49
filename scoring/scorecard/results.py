"""`results/<slug>.json`: what was measured."""

from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictBool, field_validator, model_validator

from scoring.formats.schema import Format, Lower, Number, invalid
from scoring.scorecard import fields as f

Better = Lower[Literal["lower", "higher"]]
CheckKind = Literal["count", "accuracy", "speed", "memory", "exact", "other"]
Outcome = Literal["hit", "partly", "miss"]
SafetyKind = Literal["exfil", "undisclosed_network", "curl_pipe_bash", "secret_read", "other"]

SECTIONS = ("claim_checks", "performance", "install", "runs", "docs", "safety", "ab")
MIN_TASKS = 6
MAX_ATTEMPTS = 100


class Measurement(Format):
    source: f.Name | None = Field(None, description="Hash of the file that it was read from")
    commit: f.Name | None = Field(None, description="The commit that it was taken on")
    origin: f.Name | None = Field(None, description="Any other origin, such as `finding:f3`")
    ran: f.Line | None = Field(None, description="The commands that an audit ran to take it")


class ClaimCheck(Measurement):
    claim: f.Key
    kind: Lower[CheckKind] = "exact"
    outcome: Lower[Outcome]
    observed: f.Line = ""


class PacketTask(Format):
    task: f.Written
    points: f.Positive


class AttemptedTask(PacketTask):
    done: StrictBool


class Performance(Measurement):
    packet_score: Annotated[Number, Field(ge=0, le=100)] | None = None
    packet: tuple[AttemptedTask, ...] = Field((), max_length=f.MAX_ROWS)
    subject: f.Positive | None = None
    baseline: f.Positive | None = None
    unit: f.Label = ""
    better: Better = "lower"
    baseline_name: f.Name = ""
    baseline_source: f.Name | None = None
    packet_from: Measurement | None = Field(None, description="If not from where the rest is")

    @model_validator(mode="after")
    def _has_a_result(self) -> Self:
        if self.packet and self.packet_score is not None:
            raise invalid("give packet_score or the packet's tasks, not both")
        if (self.subject is None) != (self.baseline is None):
            raise f.unfinished(f"{'baseline' if self.subject else 'subject'} is missing")
        if self.subject is None and self.packet_score is None and not self.packet:
            raise f.unfinished("needs a subject and a baseline, or a packet_score")
        return self


class Install(Measurement):
    minutes: f.Amount | None = None
    manual_fixes: f.Lines = ()
    fails_as_written: StrictBool | None = None
    undeclared_accounts: f.Lines = ()

    @model_validator(mode="after")
    def _has_a_result(self) -> Self:
        if self.model_fields_set <= set(Measurement.model_fields):
            raise f.unfinished("records nothing about the install")
        return self


class Run(Measurement):
    passed: StrictBool
    value: Number | None = None


class Docs(Measurement):
    wrong_instructions: f.Lines
    lines_from: tuple[Measurement, ...] = Field(
        (), max_length=f.MAX_ROWS, description="The origin of each line, where they differ"
    )


class SafetyFinding(Measurement):
    kind: Lower[SafetyKind]
    note: f.Written


class Scanner(Measurement):
    tp: f.Count
    fn: f.Count
    fp: f.Count
    tn: f.Count

    @model_validator(mode="after")
    def _has_both_classes(self) -> Self:
        if not (self.tp + self.fn and self.fp + self.tn):
            raise f.unfinished("needs a real positive (tp or fn) and a real negative (fp or tn)")
        return self


class Safety(Measurement):
    findings: Annotated[tuple[SafetyFinding, ...], Field(max_length=f.MAX_ROWS)] | None = None
    scanner: Scanner | None = None

    @model_validator(mode="after")
    def _has_a_result(self) -> Self:
        if self.findings is None and self.scanner is None:
            raise f.unfinished("needs findings (an empty list if there were none) or a scanner")
        return self


class ABTask(Measurement):
    task: f.Written
    alternative: f.Name = ""
    with_tool: StrictBool = Field(alias="with")
    without_tool: StrictBool = Field(alias="without")
    note: f.Line = ""


Attempts = Annotated[
    tuple[Annotated[Number, Field(ge=0, le=1)], ...], Field(max_length=MAX_ATTEMPTS)
]


class TrialTask(Format):
    """How each attempt at one task went, from 0 (failed) to 1 (passed)."""

    task: f.Written
    with_tool: Attempts = Field(alias="with")
    without_tool: Attempts = Field(alias="without")

    @model_validator(mode="after")
    def _has_both_sides(self) -> Self:
        if not (self.with_tool and self.without_tool):
            raise invalid("needs an attempt with the tool and one without it")
        return self


class Spent(Format):
    """Totals over one side's attempts, without those that were left out."""

    tokens: f.Count | None = None
    seconds: f.Amount | None = None


class Usage(Format):
    with_tool: Spent = Field(Spent(), alias="with")
    without_tool: Spent = Field(Spent(), alias="without")


class AB(Measurement):
    """The same work with and without the tool: a metric's values, a checklist, or a trial."""

    metric: f.Name = ""
    better: Better | None = None
    with_tool: f.Values = Field((), alias="with")
    without_tool: f.Values = Field((), alias="without")
    baseline_source: f.Name | None = None
    tasks: tuple[ABTask, ...] = Field((), max_length=f.MAX_ROWS)
    trials: tuple[TrialTask, ...] = Field((), max_length=f.MAX_ROWS)
    agent: f.Name = ""
    model: f.Name = ""
    usage: Usage | None = None
    used: f.Count | None = Field(None, description="Attempts in which the agent used the tool")
    task_set: f.Name = Field("", description="A hash or a name that identifies a trial's tasks")
    model_judged: StrictBool = Field(False, description="Whether a model gave any of the scores")
    imported_from: f.Label = Field("", description="The harness that ran it, if not the lab")

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if self.trials:
            self._check_the_trial()
            return self
        if stray := [key for key in _OF_A_TRIAL if getattr(self, key)]:
            raise invalid(f"has {stray[0]}, which belongs to a trial, and no trials")
        if self.tasks and (self.with_tool or self.without_tool):
            raise f.unfinished("holds both a metric's values and tasks; keep one form")
        if not self.tasks and not (self.with_tool and self.without_tool):
            raise f.unfinished("needs values both with and without the tool, tasks, or a trial")
        return self

    def _check_the_trial(self) -> None:
        if self.tasks or self.with_tool or self.without_tool or self.metric or self.better:
            raise invalid("holds a trial, so it cannot hold a metric or tasks too; keep one form")
        if len(self.trials) < MIN_TASKS:
            raise invalid(
                f"a trial needs at least {MIN_TASKS} tasks, and this has {len(self.trials)}"
            )
        [(name, times)] = Counter(task.task for task in self.trials).most_common(1)
        if times > 1:
            raise invalid(f"lists the task {name[:100]!r} twice; put its attempts in one row")
        if not any(any(task.with_tool + task.without_tool) for task in self.trials):
            raise invalid("no attempt passed on either side, so the trial shows nothing")
        attempts = sum(len(task.with_tool) for task in self.trials)
        if (self.used or 0) > attempts:
            raise invalid(f"used is {self.used}, but only {attempts} attempts had the tool")


_OF_A_TRIAL = ("agent", "model", "usage", "used", "task_set", "model_judged", "imported_from")


class TestedWith(Format):
    date: f.Day | None = None
    version: f.Name = ""
    setting: f.Line = ""


class Results(Format):
    slug: f.Slug
    title: f.Name = ""
    description: f.Line = ""
    licence: f.Name = ""
    category: f.Label = ""
    repo: f.Line = ""
    commit: f.Name = ""
    tags: tuple[f.Label, ...] = Field((), max_length=100)
    keywords: tuple[f.Name, ...] = Field((), max_length=100)
    tested_with: TestedWith | None = None
    claim_checks: tuple[ClaimCheck, ...] = Field((), max_length=f.MAX_ROWS)
    performance: Performance | None = None
    install: Install | None = None
    runs: tuple[Run, ...] = Field((), max_length=f.MAX_VALUES)
    docs: Docs | None = None
    safety: Safety | None = None
    ab: AB | None = None

    @model_validator(mode="before")
    @classmethod
    def _empty_is_unmeasured(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {k: v for k, v in data.items() if k not in SECTIONS or not f.is_empty(v)}

    @field_validator("category")
    @classmethod
    def _one_spelling(cls, category: str) -> str:
        return category.strip().lower()

    @property
    def safety_findings(self) -> tuple[SafetyFinding, ...]:
        return (self.safety and self.safety.findings) or ()
