import subprocess
from decimal import Decimal

import pytest

from scoring.formats.errors import InputError
from tests.reviews.tool_reviews.imports.reading import read
from tests.support import needs


def hyperfine(tmp_path, *args):
    export = tmp_path / "export.json"
    command = [needs.program("hyperfine"), "-N", "-i", "--export-json", export, *args]
    subprocess.run(command, check=True, capture_output=True)
    return export.read_text()


def version_2(**result):
    return {"schema_version": 2, "results": [{"command": "tool", **result}]}


def timed(value, unit="second", **more):
    return {"time_wall_clock": {"value": value, "unit": unit}, **more}


def benchmarks(*stats):
    rows = ({"name": "t", "fullname": f"{n}.py::t", "stats": one} for n, one in enumerate(stats))
    return {"benchmarks": list(rows)}


def test_the_real_hyperfine(tmp_path):
    reading = read(hyperfine(tmp_path, "--runs=3", "-n", "subject", "sleep 0.01", "false"))
    subject, broken = reading.series
    assert (reading.format, subject.name, subject.runs) == ("hyperfine", "subject", 3)
    assert subject.mean == pytest.approx(sum(run.value for run in subject.samples) / 3)
    assert [run.passed for run in subject.samples + broken.samples] == [True] * 3 + [False] * 3
    assert "false: 3 of 3 runs failed" in reading.warnings[0]


def test_a_single_real_run_has_no_deviation(tmp_path):
    reading = read(hyperfine(tmp_path, "--runs=1", "true"))
    assert (reading.series[0].runs, reading.series[0].stddev) == (1, None)
    assert "single run" in reading.warnings[0]


def test_missing_exit_codes_and_a_zero_mean_are_pointed_out():
    reading = read({"results": [{"command": "tool", "mean": 0.0, "times": [0.0, 0.0]}]})
    assert [run.passed for run in reading.series[0].samples] == [True, True]
    assert "the mean is 0" in reading.warnings[0]
    assert "no exit code" in reading.warnings[1]


def test_hyperfine_2():
    runs = [timed(0.1, exit_code=0), timed(200, "millisecond", exit_code=1)]
    runs.append(timed(0.3, exit_code=None))
    summary = {"time_wall_clock": {"unit": "second", "count": 3, "mean": 0.2, "stddev": 0.1}}
    assert read(version_2(name="named", measurements=runs, summary=summary)).data()["series"] == [
        {
            "name": "named",
            "runs": 3,
            "mean": Decimal("0.2"),
            "stddev": Decimal("0.1"),
            "samples": [
                {"passed": True, "value": Decimal("0.1")},
                {"passed": False, "value": Decimal("0.2")},
                {"passed": False, "value": Decimal("0.3")},
            ],
        }
    ]
    assert read(version_2(measurements=runs)).series[0].mean == Decimal("0.2")
    assert read(version_2(summary=summary)).series[0].samples == ()


def test_pytest_benchmark_runs_are_kept_and_never_invented():
    reading = read(
        benchmarks({"rounds": 1, "mean": 2, "stddev": 0}, {"rounds": 2, "mean": 2, "data": [1, 3]})
    )
    summary, raw = reading.series
    assert (summary.name, summary.samples, summary.stddev) == ("0.py::t", (), None)
    assert [run.value for run in raw.samples] == [1, 3]
    assert len(reading.warnings) == 2


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"results": [{"command": "t", "mean": "1", "times": [1]}]}, "results[0].mean: should be"),
        ({"results": [{"command": "t", "mean": 1, "times": [-1]}]}, "results[0].times[0]"),
        ({"results": [{"command": "t", "mean": 1, "times": [1], "exit_codes": []}]}, "0 exit"),
        (version_2(), "results[0]: has no wall-clock times"),
        (version_2(measurements=[timed(1, "byte")]), "measurements[0].time_wall_clock.unit"),
        (version_2() | {"schema_version": 3}, "versions 1 and 2"),
        (benchmarks({"rounds": 3, "mean": 1, "data": [1]}), "counts 3 rounds but lists 1"),
        (benchmarks() | {"machine_info": {}}, "holds no benchmarks"),
    ],
)
def test_faults_are_placed(document, message):
    with pytest.raises(InputError) as refusal:
        read(document)
    assert message in str(refusal.value)
