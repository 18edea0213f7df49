"""Timed repeats, taken in turns with the baseline's, and only believed on a quiet machine."""

import hashlib
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from reviews.execution.sandbox.noise import FIXED_JOB, variation, why_busy
from reviews.lab.engine.judging import judge
from reviews.lab.engine.protocol import Trial
from reviews.lab.engine.report import Step, Timed
from reviews.lab.engine.session import Session, Setting
from scoring.exact import to_places


@dataclass
class Side:
    """A command that has had its warm-up."""

    step: Step
    trial: Trial
    setting: Setting
    runs: list[tuple[bool, Decimal]] = field(default_factory=list)
    printed: set[bytes] = field(default_factory=set)
    lost: str | None = None

    @property
    def seconds(self) -> tuple[Decimal, ...]:
        return tuple(seconds for passed, seconds in self.runs if passed and not self.lost)

    def repeat(self, session: Session) -> None:
        seen = session.again(self.step, self.trial, self.setting, "lightly")
        judged = judge(seen, self.trial.expect)
        self.lost = judged.reason
        self.runs.append((judged.outcome == "hit", to_places(Decimal(seen.run.seconds), 4)))
        self.printed.add(hashlib.sha256(seen.stdout).digest())


def time_in_turns(
    session: Session, tool: Side, baseline: Side | None, repeats: int, baseline_name: str
) -> tuple[dict[str, Any], Timed | None]:
    """The sections `runs` and `performance`, as far as they were measured."""
    sides = [side for side in (tool, baseline) if side and side.step.outcome]
    if tool not in sides:
        return {}, None
    noise = _round(session, sides, repeats)
    if why_busy(noise) and not tool.lost:
        noise = _round(session, sides, repeats)
    for side in sides:
        if side.lost:
            session.give_up(side.step, side.lost)
    if tool.lost:
        return {}, None
    busy = why_busy(noise)
    runs = [{"passed": ok} | ({"value": s} if ok and not busy else {}) for ok, s in tool.runs]
    found: dict[str, Any] = {"runs": runs}
    theirs = baseline.seconds if baseline else ()
    if tool.seconds and theirs:
        found["performance"] = {
            "subject": statistics.median(tool.seconds),
            "baseline": statistics.median(theirs),
            "unit": "s",
            "better": "lower",
            "baseline_name": baseline_name,
        }
    return found, Timed(
        seconds=tool.seconds,
        baseline_seconds=theirs,
        baseline_name=baseline_name,
        same_output=len(tool.printed) == 1,
        busy=busy,
    )


def _round(session: Session, sides: Sequence[Side], repeats: int) -> float:
    """Take the repeats afresh. Returns how much the fixed job varied between them."""
    for side in sides:
        side.runs, side.printed = [], set()
    probes = [fixed_job(session)]
    for _ in range(repeats):
        for side in sides:
            if not (side.lost or sides[0].lost):
                side.repeat(session)
        probes.append(fixed_job(session))
    return variation(probes)


def fixed_job(session: Session) -> float:
    return session.bench.quietly(FIXED_JOB).seconds
