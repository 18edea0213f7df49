"""Tables that look like runs and are not: each row sums up many, or is of something else."""

import re
from collections.abc import Mapping, Sequence

from reviews.evidence.readers.words import plain

_STATISTIC = re.compile(
    r"mean|average|avg|median|std|stddev|stdev|sd|σ|deviation|variance|iqr|percentile|p\d{2,3}"
)
_BATCHES = {"iterations", "iters", "iteration count", "rounds", "loops", "score error"}
_RUN_NUMBERS = {"run", "trial", "attempt", "repeat", "#"}
_SUBJECTS = {
    *("command", "benchmark", "function", "method", "tool", "key", "setting", "option"),
    *("metric", "metric name", "stat", "statistic", "parameter", "param"),
}
_HYPERFINE = {"command", "mean", "min", "max"}
_CRITERION = {"sample measured value", "iteration count"}


def why_not_runs(columns: Mapping[str, Sequence[str]]) -> str | None:
    """Why the rows of a table are not runs, if they are not. It takes the cells under each name."""
    # A figure that stands beside the runs, as in a spreadsheet, does not fill its column.
    names = {_bare(name): name for name, cells in columns.items() if all(cells)}
    if names.keys() >= _HYPERFINE:
        return "this is hyperfine's summary, which holds no runs; use its --export-json"
    if names.keys() >= _CRITERION:
        return (
            "this is criterion's raw.csv, in which a row is the total of many iterations; "
            "give sample_measured_value ÷ iteration_count as a column of its own, "
            "or time the command with hyperfine --export-json"
        )
    if summary := _summary_among(list(names)):
        return (
            f"{names[summary][:40]!r} shows that each row sums up several runs; give each run a "
            "row, or use the JSON of hyperfine or pytest-benchmark"
        )
    for bare, name in names.items():
        is_a_subject = bare in _SUBJECTS or bare.startswith(("parameter ", "param "))
        if is_a_subject and len(set(columns[name])) > 1:
            return (
                f"the rows differ in {name[:40]!r}, so they are not runs of one thing; "
                "keep the rows of one, or remove that column"
            )
    return None


def _summary_among(names: list[str]) -> str | None:
    statistics = [name for name in names if any(map(_STATISTIC.fullmatch, name.split()))]
    # Alone, “min” heads a column of minutes.
    if "min" in names and (statistics or "max" in names):
        return "min"
    # Numbered runs may each report a mean of their own, such as the latency of their requests.
    if _RUN_NUMBERS.intersection(names):
        return None
    found = statistics + [name for name in names if name in _BATCHES]
    return found[0] if found else None


def _bare(name: str) -> str:
    """A column's name as words in lower case, without a unit in brackets."""
    return " ".join(re.findall(r"[^\W_]+|#", re.split(r"[(\[]", plain(name))[0]))
