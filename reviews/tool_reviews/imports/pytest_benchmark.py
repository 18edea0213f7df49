"""What `pytest --benchmark-json` and `--benchmark-save` write."""

from collections import Counter
from typing import Any, Self

from pydantic import Field, model_validator

from reviews.tool_reviews.imports.base import Foreign, ImportFormat, from_json
from reviews.tool_reviews.imports.series import (
    Duration,
    RunCount,
    Sample,
    Series,
    SeriesReading,
    cautions_about,
)
from scoring.formats import InputError
from scoring.formats.schema import invalid


class _Stats(Foreign):
    rounds: RunCount
    mean: Duration
    stddev: Duration | None = None
    times: tuple[Duration, ...] = Field((), alias="data")

    @model_validator(mode="after")
    def _one_time_a_round(self) -> Self:
        if len(self.times) not in (0, self.rounds):
            raise invalid(f"counts {self.rounds} rounds but lists {len(self.times)}")
        return self


class _Benchmark(Foreign):
    name: str
    fullname: str = ""
    stats: _Stats

    def series(self, *, qualified: bool) -> Series:
        stats = self.stats
        return Series(
            name=self.fullname if qualified and self.fullname else self.name,
            runs=stats.rounds,
            mean=stats.mean,
            stddev=stats.stddev if stats.rounds > 1 else None,
            samples=tuple(Sample(passed=True, value=time) for time in stats.times),
        )


class _Report(Foreign):
    benchmarks: tuple[_Benchmark, ...]


def is_pytest_benchmark(document: dict[str, Any]) -> bool:
    match document:
        case {"benchmarks": [{"stats": _}, *_]} | {"benchmarks": _, "machine_info": _}:
            return True
    return False


def read_pytest_benchmark(document: dict[str, Any], name: str) -> SeriesReading:
    benchmarks = _Report.read(document, name=name).benchmarks
    if not benchmarks:
        raise InputError(f"{name}: this pytest-benchmark report holds no benchmarks")
    names = Counter(benchmark.name for benchmark in benchmarks)
    series = tuple(one.series(qualified=names[one.name] > 1) for one in benchmarks)
    warnings = tuple(cautions_about(series))
    return SeriesReading(format="pytest-benchmark", series=series, warnings=warnings)


FORMAT = ImportFormat(
    "pytest-benchmark",
    "pytest-benchmark JSON",
    from_json(is_pytest_benchmark, read_pytest_benchmark),
    timed=True,
)
