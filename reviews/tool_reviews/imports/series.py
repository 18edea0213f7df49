"""Timings, whichever tool took them, as performance, runs or an A/B."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Context, Decimal
from typing import Annotated

from pydantic import Field

from reviews.tool_reviews.content import Json, ReviewContent, origins
from reviews.tool_reviews.imports.base import Importing, Reading, Record
from scoring.formats import InputError
from scoring.formats.schema import Number
from scoring.scorecard.fields import MAX_VALUES

Duration = Annotated[Number, Field(ge=0)]
RunCount = Annotated[int, Field(ge=1)]


@dataclass(frozen=True, kw_only=True)
class Sample(Record):
    passed: bool
    value: Decimal


@dataclass(frozen=True, kw_only=True)
class Series(Record):
    """One command or benchmark, in seconds. `samples` is empty when the file has only a summary."""

    name: str
    runs: int
    mean: Decimal
    stddev: Decimal | None
    samples: tuple[Sample, ...]


def cautions_about(series: Iterable[Series]) -> Iterator[str]:
    for one in series:
        if failed := sum(not sample.passed for sample in one.samples):
            yield f"{one.name}: {failed} of {one.runs} runs failed, and the mean includes them."
        if one.runs == 1:
            yield f"{one.name}: a single run says nothing about reliability."
        if not one.mean:
            yield f"{one.name}: the mean is 0, too fast to measure, so it gives no ratio."
        if not one.samples:
            yield f"{one.name}: the file has a summary, but not the runs themselves."


@dataclass(frozen=True)
class Timing:
    """One series, and the hash of the file that holds it."""

    series: Series
    source: str


@dataclass(frozen=True, kw_only=True)
class SeriesReading(Reading):
    format: str
    series: tuple[Series, ...]
    warnings: tuple[str, ...]

    uses = {"performance": "Performance", "runs": "Runs", "ab": "An A/B"}

    def applied_to(self, content: ReviewContent, importing: Importing) -> ReviewContent:
        subject, baseline = importing.compared
        if importing.use == "runs":
            return as_runs(content, subject)
        return (as_ab if importing.use == "ab" else as_performance)(content, subject, baseline)


def as_performance(content: ReviewContent, subject: Timing, baseline: Timing) -> ReviewContent:
    for timing in (subject, baseline):
        if not timing.series.mean:
            raise InputError(f"{timing.series.name}: a mean of 0 gives no ratio.")
    # A mean's seventeenth digit is an accident of floating point, and would fill the page.
    rounded = Context(prec=4, rounding="ROUND_HALF_UP").plus
    packet = [each for each in origins.split(content, "performance") if each.part == "packet"]
    performance = {
        "subject": rounded(subject.series.mean),
        "baseline": rounded(baseline.series.mean),
        "unit": "s",
        "better": "lower",
        "baseline_name": baseline.series.name[:300],
        **_sources(subject, baseline),
    }
    return origins.with_section(
        content, "performance", [*packet, origins.taken("rest", performance)]
    )


def as_runs(content: ReviewContent, timing: Timing) -> ReviewContent:
    runs = [{"passed": run.passed, "value": run.value} for run in _samples(timing.series)]
    return content | {"runs": [run | {"source": timing.source} for run in runs]}


def as_ab(content: ReviewContent, with_tool: Timing, without: Timing) -> ReviewContent:
    def seconds(timing: Timing) -> list[object]:
        if not (passed := [sample.value for sample in _samples(timing.series) if sample.passed]):
            raise InputError(f"{timing.series.name}: every run failed, so it has no times.")
        return list(passed)

    ab: Json = {"metric": "seconds taken", "better": "lower", **_sources(with_tool, without)}
    return content | {"ab": ab | {"with": seconds(with_tool), "without": seconds(without)}}


def _sources(subject: Timing, baseline: Timing) -> dict[str, str]:
    if subject == baseline:
        raise InputError("Choose two different series to compare.")
    other = {} if baseline.source == subject.source else {"baseline_source": baseline.source}
    return {"source": subject.source, **other}


def _samples(series: Series) -> tuple[Sample, ...]:
    if not series.samples:
        raise InputError(f"{series.name}: the file has only a summary, and no runs to take.")
    if len(series.samples) > MAX_VALUES:
        raise InputError(
            f"{series.name}: a review holds at most {MAX_VALUES:,} runs, not {series.runs:,}. "
            "Use it as performance, which needs only the mean, or time fewer rounds."
        )
    return series.samples
