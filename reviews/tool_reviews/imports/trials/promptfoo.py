"""What `promptfoo eval -o FILE.json` writes. Each prompt with each provider is a side."""

import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, Literal

from pydantic import Field, StrictBool

from reviews.tool_reviews.content import Json
from reviews.tool_reviews.imports.base import Foreign, ImportFormat, from_json
from reviews.tool_reviews.imports.trials.reading import TrialReading, shortfall, version_of
from reviews.tool_reviews.imports.trials.sides import Attempt, Side
from scoring.formats import jsontext
from scoring.formats.schema import Number
from scoring.scorecard.fields import Amount, Count

_PROVIDER_FAILED = 2
_MODEL_ASSERTIONS = {
    "agent-rubric", "answer-relevance", "classifier", "context-faithfulness", "context-recall",
    "context-relevance", "conversation-relevance", "factuality", "g-eval", "llm-rubric",
    "model-graded-closedqa", "model-graded-factuality", "moderation", "pi", "search-rubric",
    "select-best", "similar", "similar:cosine", "similar:dot", "similar:euclidean",
    "trajectory:goal-success",
}  # fmt: skip
# These run the tester's own code, which may ask a model.
_OPEN_ASSERTIONS = {"javascript", "python", "ruby", "webhook"}
# The id of such a provider is a script, an address or an agent, and does not name a model.
_NOT_A_MODEL = re.compile(r"^(echo$|(file|exec|python|golang|ruby|webhook|https?|wss?)\b)|\bsdk\b")


class Assertion(Foreign):
    type: str = ""
    value: Any = None
    members: tuple["Assertion", ...] = Field((), alias="assert")

    def types(self) -> Iterator[str]:
        yield self.type
        for member in self.members:
            yield from member.types()


class Test(Foreign):
    description: str = ""
    vars: dict[str, Any] = {}
    assertions: tuple[Assertion, ...] = Field((), alias="assert")
    threshold: Number | None = None

    @property
    def types(self) -> set[str]:
        return {each for assertion in self.assertions for each in assertion.types()}

    @property
    def inputs(self) -> Json:
        """Its variables, without those that promptfoo adds as it runs."""
        own = (key for key in self.vars if key != "sessionId" and not key.startswith("_"))
        return {key: self.vars[key] for key in own}

    @property
    def version(self) -> str:
        return version_of(self.description, self.inputs, [each.data() for each in self.assertions])

    @property
    def title(self) -> str:
        values = (v if isinstance(v, str) else jsontext.dumps(v) for v in self.inputs.values())
        return " ".join((self.description or ", ".join(values)).split())[:120] or "A test"


class Grade(Foreign):
    passed: StrictBool = Field(alias="pass")
    assertion: Assertion = Assertion()
    metadata: dict[str, Any] = {}
    parts: tuple["Grade", ...] = Field((), alias="componentResults")

    @property
    def judge_failed(self) -> bool:
        failed = self.metadata.get("graderError") is True
        return failed or any(part.judge_failed for part in self.parts)


class Tokens(Foreign):
    total: Count | None = None


class Answer(Foreign):
    cached: StrictBool = False
    tokens: Tokens = Field(Tokens(), alias="tokenUsage")


class Provider(Foreign):
    id: str = ""
    label: str = ""


class Row(Foreign):
    column: Count = Field(alias="promptIdx")
    provider: Provider
    test: Test = Field(alias="testCase")
    success: StrictBool
    failure: Count = Field(0, alias="failureReason")
    grade: Grade | None = Field(None, alias="gradingResult")
    response: Answer = Answer()
    milliseconds: Amount | None = Field(None, alias="latencyMs")


class Column(Foreign):
    label: str = ""


class Stats(Foreign):
    successes: Count = 0
    failures: Count = 0
    errors: Count = 0


class Summary(Foreign):
    version: Literal[3]
    results: tuple[Row, ...]
    prompts: tuple[Column, ...] = ()
    stats: Stats = Stats()


class Config(Foreign):
    providers: Any = None


class Report(Foreign):
    results: Summary
    config: Config = Config()


def _read(data: Json, name: str) -> TrialReading:
    report = Report.read(data, name=name)
    rows = report.results.results
    tasks = _task_names(rows)
    columns = defaultdict(list)
    for row in rows:
        columns[row.column].append(row)
    sides = (_side(report, columns[number], tasks) for number in sorted(columns))
    warnings = _warnings(report.results)
    return TrialReading.of(sides, warnings, format="promptfoo", harness="promptfoo", name=name)


def _task_names(rows: tuple[Row, ...]) -> dict[str, str]:
    """A name for each version of a test. Its index will not do, as each repeat has another."""
    versions = defaultdict(set)
    for row in rows:
        versions[row.test.title].add(row.test.version)
    return {
        version: title if len(alike) == 1 else f"{title} ({version[:6]})"
        for title, alike in versions.items()
        for version in alike
    }


def _side(report: Report, rows: list[Row], tasks: dict[str, str]) -> Side:
    first = rows[0]
    name = first.provider.label or first.provider.id
    labels = [" ".join(column.label.split()) for column in report.results.prompts]
    if len(set(labels)) > 1 and first.column < len(labels):
        name += f", prompt {first.column + 1} “{labels[first.column][:40]}”"
    types = {each.removeprefix("not-") for row in rows for each in row.test.types}
    model_judged: bool | None = bool(types & _MODEL_ASSERTIONS)
    if not model_judged and types & _OPEN_ASSERTIONS:
        model_judged = None
    return Side(
        name=name,
        agent="promptfoo",
        model=_model(first.provider, report.config.providers),
        attempts=tuple(_attempt(row, tasks) for row in rows),
        model_judged=model_judged,
    )


def _model(provider: Provider, configured: Any) -> str:
    for each in configured if isinstance(configured, list) else ():
        match each:
            case {"id": provider.id, "config": {"model": str(model)}}:
                if each.get("label", "") == provider.label:
                    return model
    return "" if _NOT_A_MODEL.search(provider.id) else provider.id


def _attempt(row: Row, tasks: dict[str, str]) -> Attempt:
    parts = row.grade.parts if row.grade else ()
    calls = [part.passed for part in parts if part.assertion.type == "skill-used"]
    is_fresh = not row.response.cached
    passed = _passed(row)
    version = row.test.version
    return Attempt(
        task=tasks[version],
        version=version,
        score=None if passed is None else Decimal(passed),
        tokens=row.response.tokens.total if is_fresh else None,
        seconds=row.milliseconds / 1000 if is_fresh and row.milliseconds is not None else None,
        used=any(calls) if calls else None,
    )


def _passed(row: Row) -> bool | None:
    # A row's `error` is no guide, since an ordinary failed assertion sets it too.
    if row.failure == _PROVIDER_FAILED or row.grade is None or row.grade.judge_failed:
        return None
    types = row.test.types
    if not types - {"skill-used"}:
        return None
    if "skill-used" not in types:
        return row.success
    # The side without the skill cannot pass that assertion, so the others decide, if they can.
    if row.test.threshold is not None or "assert-set" in types or not row.grade.parts:
        return None
    return all(part.passed for part in row.grade.parts if part.assertion.type != "skill-used")


def _warnings(summary: Summary) -> Iterator[str]:
    if any("skill-used" in row.test.types for row in summary.results):
        yield (
            "Whether the skill was used is shown, and not scored. A test is left out if that "
            "is all that it asserts, or if it also has a threshold or a set of assertions."
        )
    if cached := sum(row.response.cached for row in summary.results):
        yield f"Answers from promptfoo’s cache, which may be of an earlier run: {cached}."
    declared = summary.stats.successes + summary.stats.failures + summary.stats.errors
    yield from shortfall(declared=declared, held=len(summary.results))


def _fits(data: Json) -> bool:
    summary = data.get("results")
    return isinstance(summary, dict) and {"version", "results", "stats"} <= summary.keys()


FORMAT = ImportFormat("promptfoo", "promptfoo’s JSON", from_json(_fits, _read), tab="ab")
