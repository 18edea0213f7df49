"""Whether repeated audits of the same thing agree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from scoring.dx.judge import Result
from scoring.dx.standard import standard


@dataclass(frozen=True)
class RunResult:
    """One audit's result, with the three things that make two audits comparable."""

    commit: str
    engine: str
    plan_hash: str
    result: Result


@dataclass(frozen=True)
class Stability:
    """`runs` counts the audits that were compared, and `drift` says how they differ."""

    status: Literal["stable", "drift", "not_measured"]
    runs: int
    drift: tuple[str, ...] = ()


def stability(series: Sequence[RunResult]) -> Stability:
    """Compare the last run with all others of its commit, engine and plan, pair by pair."""
    results = [run.result for run in series if _subject(run) == _subject(series[-1])]
    if len(results) < 2:
        return Stability("not_measured", len(results))
    drift: dict[str, None] = {}  # Each sentence once, in order.
    for first, second in combinations(results, 2):
        drift |= dict.fromkeys(_drift(first, second))
    return Stability("drift" if drift else "stable", len(results), tuple(drift))


def _subject(run: RunResult) -> tuple[str, str, str]:
    return run.commit, run.engine, run.plan_hash


def _drift(earlier: Result, later: Result) -> Iterator[str]:
    for key, state in earlier.gates.items():
        if later.gates[key] != state:
            yield f"The {key} gate went from {state} to {later.gates[key]}."
    if earlier.score is None or later.score is None:
        if earlier.score != later.score:
            yield "One audit gave a number and another did not."
    elif abs(earlier.score - later.score) > standard().stable_within:
        yield f"The number went from {earlier.score} to {later.score}."
