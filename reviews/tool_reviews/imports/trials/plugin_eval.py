"""The `aggregate-result.json` of `claude plugin eval`, in version 1 of its schema."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field, StrictBool

from reviews.tool_reviews.content import Json
from reviews.tool_reviews.imports.base import Foreign, ImportFormat, from_json
from reviews.tool_reviews.imports.trials.reading import TrialReading, shortfall, version_of
from reviews.tool_reviews.imports.trials.sides import Attempt, Side
from scoring.formats import InputError
from scoring.formats.schema import Number
from scoring.scorecard.fields import Amount, Count

NAME = "claude-plugin-eval"
Arm = Literal["with", "without"]

_MODEL_GRADERS = {"llm", "baseline"}
_NOT_LOADED = {"manifest_invalid", "disabled_by_default", "will_not_load"}
# A lost connection is graded like any other run, and only the error's words tell it apart.
_NOT_THE_AGENTS = re.compile(r"API Error|^interrupted|Invalid API key|Not logged in")


class Grader(Foreign):
    name: str
    type: str
    config: dict[str, Any] = {}

    @property
    def looks_for_the_plugin(self) -> bool:
        """Whether it asks that the plugin was used, which is not a part of doing the task."""
        if self.config.get("arm") == "with-only":
            return True
        tool = str(self.config.get("tool")) if self.type == "tool_used" else ""
        is_the_plugins = tool == "Skill" or tool.startswith("mcp__plugin_")
        return is_the_plugins and self.config.get("min") != 0


class Grade(Foreign):
    name: str
    passed: StrictBool
    scored: StrictBool = True
    explanation: str = ""


class Run(Foreign):
    score: Number
    graders: tuple[Grade, ...]
    error: str = ""
    seconds: Amount | None = Field(None, alias="durationSeconds")
    skipped_graders: StrictBool = Field(False, alias="skippedPaidGraders")

    @property
    def is_sound(self) -> bool:
        """A run that reached its limit of time or turns has an error too, and counts."""
        if not self.graders or self.skipped_graders or _NOT_THE_AGENTS.search(self.error):
            return False
        scored = (grade for grade in self.graders if grade.scored)
        return not any(grade.explanation.startswith("grader threw") for grade in scored)


class Case(Foreign):
    name: str
    dir: str = ""
    prompt: str = Field("", alias="promptMarkdown")
    model: str = ""
    declared_runs: Count = Field(0, alias="runsPerCase")
    graders: tuple[Grader, ...]
    arms: dict[str, tuple[Run, ...]]


class Plugin(Foreign):
    problem: str = ""


class Suite(Foreign):
    plugins: tuple[Plugin, ...] = ()
    model: str = Field("", alias="modelOverride")


class Report(Foreign):
    version: Literal[1] = Field(alias="schemaVersion")
    partial: StrictBool = False
    suite: Suite
    cases: tuple[Case, ...]


def _read(data: Json, name: str) -> TrialReading:
    report = Report.read(data, name=name)
    if len({(case.name, case.dir) for case in report.cases}) < len(report.cases):
        raise InputError(f"{name}: it lists the same case twice")
    if any("without" in case.arms for case in report.cases):
        sides = [_side(report, "with", "with"), _side(report, "without", "without")]
    else:
        # A run of one arm calls it "with", even if it loaded no plugin.
        sides = [_side(report, "with", "with" if report.suite.plugins else "without")]
    warnings = _warnings(report, sides)
    return TrialReading.of(sides, warnings, format=NAME, harness="claude plugin eval", name=name)


def _side(report: Report, arm: Arm, role: Arm) -> Side:
    names = Counter(case.name for case in report.cases)
    attempts: list[Attempt] = []
    for case in report.cases:
        task = case.name if names[case.name] == 1 else f"{case.name} ({case.dir})"
        attempts += _attempts(case, task, arm)
    graders = [grader for case in report.cases for grader in case.graders]
    models = {report.suite.model or case.model for case in report.cases}
    return Side(
        name=f"{role.capitalize()} the plugin",
        role=role,
        agent="Claude Code",
        model="" if "" in models else ", ".join(sorted(models)),
        attempts=tuple(attempts),
        model_judged=any(grader.type in _MODEL_GRADERS for grader in graders),
        flaw=_flaw(report, role),
    )


def _attempts(case: Case, task: str, arm: Arm) -> Iterator[Attempt]:
    signs = {grader.name for grader in case.graders if grader.looks_for_the_plugin}
    version = version_of(case.prompt, [grader.data() for grader in case.graders])
    for run in case.arms.get(arm, ()):
        calls = [grade.passed for grade in run.graders if grade.name in signs]
        # Where the use of the plugin is scored, the side without it cannot pass.
        is_fair = not any(grade.scored and grade.name in signs for grade in run.graders)
        yield Attempt(
            task=task,
            version=version,
            score=run.score if run.is_sound and is_fair else None,
            seconds=run.seconds,
            used=any(calls) if calls else None,
        )


def _flaw(report: Report, role: Arm) -> str:
    if role == "with" and any(each.problem in _NOT_LOADED for each in report.suite.plugins):
        return "the file says that the plugin did not load."
    return ""


def _warnings(report: Report, sides: list[Side]) -> Iterator[str]:
    if report.partial:
        yield "The run was stopped before its end."
    for case in report.cases:
        signs = {grader.name for grader in case.graders if grader.looks_for_the_plugin}
        grades = [grade for run in case.arms.get("with", ()) for grade in run.graders]
        if any(grade.scored and grade.name in signs for grade in grades):
            yield (
                f"Cases such as “{case.name}” score whether the plugin was used, which the side "
                "without it cannot pass, so they are left out. Run both arms, with such graders "
                "marked as with-only."
            )
            break
    declared = len(sides) * sum(case.declared_runs for case in report.cases)
    yield from shortfall(declared=declared, held=sum(len(side.attempts) for side in sides))


def _fits(data: Json) -> bool:
    return {"schemaVersion", "suite", "cases"} <= data.keys()


FORMAT = ImportFormat(NAME, "claude plugin eval’s results", from_json(_fits, _read), tab="ab")
