"""The check that a timing gives of a claim such as "ten times faster"."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_DOWN, Context, Decimal
from fractions import Fraction
from typing import Literal

from reviews.lab.engine.judging import Judgement
from reviews.lab.engine.report import StepRole
from reviews.lab.engine.steps import checks
from scoring.scorecard.wording import count, figure

SPEED = StepRole("speed", checks.GROUP, hit="hit", miss="miss")


@dataclass(frozen=True)
class SpeedClaim:
    times_faster: Decimal
    baseline_name: str
    printed: bool

    @property
    def expected(self) -> str:
        times = figure(self.times_faster)
        expected = f"It is at least {times} times as fast as “{self.baseline_name}”"
        if self.times_faster > 2:
            return f"{expected}. Partly, if it is {figure(self.times_faster / 2)} times as fast"
        return f"{expected}. Partly, if it is faster at all" if self.times_faster > 1 else expected

    def outcome(
        self, seconds: Sequence[Decimal], baseline_seconds: Sequence[Decimal]
    ) -> Literal["hit", "partly", "miss"]:
        ratio = Fraction(statistics.median(baseline_seconds)) / Fraction(statistics.median(seconds))
        if ratio >= self.times_faster:
            return "hit"
        return "partly" if ratio > 1 and 2 * ratio >= self.times_faster else "miss"

    def judge(self, seconds: Sequence[Decimal], baseline_seconds: Sequence[Decimal]) -> Judgement:
        if not seconds:
            return Judgement(reason="failed")
        if not baseline_seconds:
            return Judgement(reason="baseline_failed")
        ours = statistics.median(seconds)
        theirs = statistics.median(baseline_seconds)
        # Rounded down, so that a ratio just short of the claim never reads as reaching it.
        ratio = Context(prec=3, rounding=ROUND_DOWN).divide(theirs, ours)
        clock = "by the commands’ own clocks" if self.printed else "with start-up included"
        observed = (
            f"It was {figure(ratio)} times as fast as “{self.baseline_name}”, {clock}: a median of "
            f"{_brief(ours)} s in {count(len(seconds), 'repeat')}, against {_brief(theirs)} s"
        )
        return Judgement(self.outcome(seconds, baseline_seconds), observed=observed)


def _brief(seconds: Decimal) -> str:
    return figure(Context(prec=3).plus(seconds))
