"""Inspect's `.eval` log: a ZIP archive, of which the header and the summaries are read.

A log is one side of a trial, once for each of its scorers.
"""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from pydantic import StrictBool, StrictInt, StrictStr, TypeAdapter, ValidationError

from reviews.tool_reviews.imports.archive import Archive
from reviews.tool_reviews.imports.base import File, Foreign, ImportFormat
from reviews.tool_reviews.imports.trials.reading import (
    MAX_SIDES,
    TrialReading,
    shortfall,
    version_of,
)
from reviews.tool_reviews.imports.trials.sides import Attempt, Side
from scoring.formats import InputError
from scoring.formats.schema import Number
from scoring.scorecard.fields import Amount, Count

# As Inspect's own metrics read them.
_GRADES: dict[str, Decimal | int] = {"C": 1, "P": Decimal("0.5"), "I": 0, "N": 0}
_WORDS = {"yes": 1, "true": 1, "no": 0, "false": 0}
_CODE_SCORERS = {"answer", "choice", "exact", "f1", "includes", "match", "pattern"}
_NUMBER: TypeAdapter[Decimal] = TypeAdapter(Number)

Scorer = tuple[str, str | None]
"""A scorer's name, and one key of its value if that has several."""


class Dataset(Foreign):
    sample_ids: tuple[Any, ...] = ()


class Config(Foreign):
    epochs: Count = 1


class Spec(Foreign):
    task: str
    model: str
    dataset: Dataset = Dataset()
    config: Config = Config()


class Step(Foreign):
    solver: str


class Plan(Foreign):
    steps: tuple[Step, ...] = ()


class Header(Foreign):
    status: str
    eval: Spec
    plan: Plan = Plan()
    invalidated: StrictBool = False


class Score(Foreign):
    value: Any = None
    reason: str = ""
    explanation: str = ""
    metadata: dict[str, Any] = {}

    @property
    def judge_failed(self) -> bool:
        # Older versions mark the answer as incorrect, and say why only in words.
        has_no_grade = self.explanation.startswith("Grade not found in model output")
        return has_no_grade or self.reason in ("grader_failed", "scoring_failed")


class Usage(Foreign):
    total_tokens: Count = 0


class Sample(Foreign):
    id: StrictInt | StrictStr
    epoch: Count
    input: Any = None
    target: Any = None
    scores: dict[str, Score] = {}
    error: str | None = None
    model_usage: dict[str, Usage] = {}
    total_time: Amount | None = None


class Summaries(Foreign):
    samples: tuple[Sample, ...]


def _read(file: File) -> TrialReading | None:
    archive = file.archive
    if archive is None or not {"header.json", "_journal/start.json"} & set(archive.paths):
        return None
    header, samples = _contents(archive)
    scorers = list(dict.fromkeys(scorer for sample in samples for scorer in _scorers(sample)))
    if len(scorers) > MAX_SIDES:
        raise InputError(f"{file.name}: it holds more than {MAX_SIDES} kinds of score")
    # A sample's usage includes its grader's.
    has_a_grader = any(_is_model_judged(name, samples) for name, _ in scorers)
    sides = (_side(header, samples, scorer, counts_tokens=not has_a_grader) for scorer in scorers)
    warnings = _warnings(header, samples)
    return TrialReading.of(sides, warnings, format="inspect", harness="Inspect", name=file.name)


def _contents(archive: Archive) -> tuple[Header, list[Sample]]:
    if not {"header.json", "summaries.json"} <= set(archive.paths):
        raise InputError(f"{archive.name}: this log is unfinished; its run was killed or goes on")
    header = Header.read(archive.json("header.json"), name=f"{archive.name}: header.json")
    listed = {"samples": archive.json("summaries.json")}
    samples = Summaries.read(listed, name=f"{archive.name}: summaries.json").samples
    # A sample that was run again is listed again, and the later row stands.
    latest = {(str(sample.id), sample.epoch): sample for sample in samples}
    return header, sorted(latest.values(), key=lambda each: (str(each.id).zfill(20), each.epoch))


def _scorers(sample: Sample) -> Iterator[Scorer]:
    for name, score in sample.scores.items():
        if isinstance(score.value, dict):
            yield from ((name, key) for key in score.value)
        elif score.value is not None:
            yield name, None


def _side(header: Header, samples: list[Sample], scorer: Scorer, *, counts_tokens: bool) -> Side:
    attempts = []
    flaw = "some of its samples were marked as invalid." if header.invalidated else ""
    for sample in samples:
        value = _value(sample, scorer)
        score = _number(value)
        if score is None and value is not None:
            flaw = f"sample {sample.id} has the score {str(value)[:40]!r}, which is no number."
        tokens = sum(usage.total_tokens for usage in sample.model_usage.values())
        attempts.append(
            Attempt(
                task=f"Sample {sample.id}" if str(sample.id).isdecimal() else str(sample.id),
                version=version_of(_asked(sample.input), sample.target),
                score=score,
                tokens=tokens if counts_tokens and sample.model_usage else None,
                seconds=sample.total_time,
            )
        )
    scorer_name = ", ".join(filter(None, scorer))
    return Side(
        name=f"{header.eval.task}, scored by {scorer_name}",
        agent=", ".join(step.solver for step in header.plan.steps),
        model=header.eval.model,
        scorer=scorer_name,
        attempts=tuple(attempts),
        model_judged=_is_model_judged(scorer[0], samples),
        flaw=flaw,
    )


def _asked(given: Any) -> Any:
    """A sample's input, without the ids that its messages get anew in each run."""
    if not isinstance(given, list):
        return given
    return [each.get("content") if isinstance(each, dict) else each for each in given]


def _value(sample: Sample, scorer: Scorer) -> Any:
    """A sample that reached a limit is scored as usual, and has no error."""
    name, key = scorer
    score = sample.scores.get(name)
    if sample.error is not None or score is None or score.judge_failed:
        return None
    return score.value.get(key) if isinstance(score.value, dict) else score.value


def _number(value: Any) -> Decimal | None:
    if isinstance(value, bool):
        return Decimal(value)
    try:
        if isinstance(value, str):
            value = Decimal(_GRADES.get(value, _WORDS.get(value.lower(), value)))
        return _NUMBER.validate_python(value)
    except (ArithmeticError, ValidationError):
        return None


def _is_model_judged(name: str, samples: list[Sample]) -> bool | None:
    scores = (sample.scores[name] for sample in samples if name in sample.scores)
    if "model_graded" in name or any("grading" in score.metadata for score in scores):
        return True
    return False if name in _CODE_SCORERS else None


def _warnings(header: Header, samples: list[Sample]) -> Iterator[str]:
    if header.status != "success":
        yield "The run was stopped before its end."
    declared = len(header.eval.dataset.sample_ids) * header.eval.config.epochs
    yield from shortfall(declared=declared, held=len(samples))


FORMAT = ImportFormat("inspect", "an Inspect log", _read, tab="ab", archived=True)
