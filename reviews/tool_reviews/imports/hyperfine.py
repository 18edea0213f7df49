"""What `hyperfine --export-json` writes, in its first layout and its second."""

import statistics
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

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

_Unit = Literal["second", "millisecond", "microsecond", "nanosecond"]
_POWERS: dict[_Unit, int] = {"second": 0, "millisecond": -3, "microsecond": -6, "nanosecond": -9}


class _Result1(Foreign):
    command: str
    mean: Duration
    stddev: Duration | None = None
    times: Annotated[tuple[Duration, ...], Field(min_length=1)]
    exit_codes: tuple[int | None, ...] | None = None  # null for a run that was killed

    @model_validator(mode="after")
    def _one_code_a_run(self) -> Self:
        if self.exit_codes is not None and len(self.exit_codes) != len(self.times):
            raise invalid(f"has {len(self.times)} times but {len(self.exit_codes)} exit codes")
        return self

    @property
    def lacks_exit_codes(self) -> bool:
        return self.exit_codes is None

    def series(self) -> Series:
        exit_codes = self.exit_codes or [0 for _ in self.times]
        runs = zip(self.times, exit_codes, strict=True)
        samples = tuple(Sample(passed=code == 0, value=time) for time, code in runs)
        return Series(
            name=self.command,
            runs=len(samples),
            mean=self.mean,
            stddev=self.stddev if len(samples) > 1 else None,
            samples=samples,
        )


class _Timed(Foreign):
    unit: _Unit = "second"

    def seconds(self, value: Decimal) -> Decimal:
        return value.scaleb(_POWERS[self.unit])


class _Time(_Timed):
    value: Duration


class _Measurement(Foreign):
    time_wall_clock: _Time
    exit_code: int | Literal["killed"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _null_is_not_absent(cls, data: Any) -> Any:
        killed = isinstance(data, dict) and data.get("exit_code", 0) is None
        return {**data, "exit_code": "killed"} if killed else data

    def sample(self) -> Sample:
        time = self.time_wall_clock
        return Sample(passed=not self.exit_code, value=time.seconds(time.value))


class _Statistics(_Timed):
    count: RunCount
    mean: Duration
    stddev: Duration | None = None


class _Summary(Foreign):
    time_wall_clock: _Statistics | None = None


class _Result2(Foreign):
    command: str
    name: str = ""
    measurements: tuple[_Measurement, ...] = ()
    summary: _Summary | None = None

    @property
    def stated(self) -> _Statistics | None:
        return self.summary.time_wall_clock if self.summary else None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.stated and not self.measurements:
            raise invalid("has no wall-clock times")
        if self.stated and len(self.measurements) not in (0, self.stated.count):
            raise invalid(f"counts {self.stated.count} runs but lists {len(self.measurements)}")
        return self

    @property
    def lacks_exit_codes(self) -> bool:
        return any(measurement.exit_code is None for measurement in self.measurements)

    def series(self) -> Series:
        samples = tuple(measurement.sample() for measurement in self.measurements)
        if stated := self.stated:
            runs = stated.count
            mean = stated.seconds(stated.mean)
            stddev = None if stated.stddev is None or runs == 1 else stated.seconds(stated.stddev)
        else:
            runs = len(samples)
            mean = statistics.mean(run.value for run in samples)
            stddev = None
        name = self.name or self.command
        return Series(name=name, runs=runs, mean=mean, stddev=stddev, samples=samples)


class _Export1(Foreign):
    results: tuple[_Result1, ...]


class _Export2(Foreign):
    results: tuple[_Result2, ...]


def is_hyperfine(document: dict[str, Any]) -> bool:
    match document:
        case {"results": [{"command": _} | {"times": _} | {"measurements": _}, *_]}:
            return True
    return False


def read_hyperfine(document: dict[str, Any], name: str) -> SeriesReading:
    version = document.get("schema_version", 1)
    if version not in (1, 2):
        raise InputError(f"{name}: schema_version: only hyperfine's versions 1 and 2 are read")
    results = (_Export2 if version == 2 else _Export1).read(document, name=name).results
    series = tuple(result.series() for result in results)
    warnings = list(cautions_about(series))
    if any(result.lacks_exit_codes for result in results):
        warnings.append("Runs with no exit code in the file are taken to have passed.")
    return SeriesReading(format="hyperfine", series=series, warnings=tuple(warnings))


FORMAT = ImportFormat(
    "hyperfine", "hyperfine JSON", from_json(is_hyperfine, read_hyperfine), timed=True
)
