"""One side of a trial as any harness ran it, and the A/B that two sides make."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Literal

from reviews.tool_reviews.content import Json
from reviews.tool_reviews.imports.base import Record
from scoring.exact import to_places
from scoring.formats import InputError, jsontext
from scoring.scorecard.wording import count, figure

MAX_NAME = 300


@dataclass(frozen=True, kw_only=True)
class Attempt(Record):
    task: str
    score: Decimal | None
    """`None` if the harness, the service or the judge failed, which says nothing of the agent."""
    version: str = ""
    """A hash of what the task asked, where the file has that."""
    tokens: int | None = None
    seconds: Decimal | None = None
    used: bool | None = None


@dataclass(frozen=True, kw_only=True)
class Side(Record):
    """One agent's attempts in one setting, by one kind of score."""

    name: str
    agent: str
    model: str
    attempts: tuple[Attempt, ...]
    model_judged: bool | None
    """`None` if the file does not say."""
    scorer: str = ""
    role: Literal["with", "without", ""] = ""
    """Only if the file says which side had the tool."""
    flaw: str = ""
    """Why it cannot be part of a trial."""

    @cached_property
    def judged(self) -> dict[str, list[Attempt]]:
        """The attempts that have a score, by task."""
        by_task = defaultdict(list)
        for attempt in self.attempts:
            if attempt.score is not None:
                by_task[attempt.task].append(attempt)
        return dict(by_task)

    @cached_property
    def scores(self) -> list[Decimal]:
        return [attempt.score for attempt in self.attempts if attempt.score is not None]

    @property
    def described(self) -> str:
        """Its name and its mean, since two runs of a harness often have the same name."""
        if not self.scores:
            return f"{self.name}, with no scores"
        mean = figure(sum(self.scores, Decimal(0)) / len(self.scores), 2)
        return f"{self.name}, mean {mean} over {count(len(self.judged), 'task')}"


@dataclass(frozen=True)
class Pair:
    with_tool: Side
    without_tool: Side

    @cached_property
    def tasks(self) -> list[str]:
        """Those that were judged on both sides."""
        return [task for task in self.with_tool.judged if task in self.without_tool.judged]

    @property
    def model_judged(self) -> bool | None:
        known = {self.with_tool.model_judged, self.without_tool.model_judged}
        if True in known:
            return True
        return None if None in known else False

    def check(self) -> None:
        """Raise `InputError` if the two cannot make a fair trial."""
        ours, theirs = self.with_tool, self.without_tool
        for side in (ours, theirs):
            if side.flaw:
                raise InputError(f"{side.name}: {side.flaw}")
            if stray := [score for score in side.scores if not 0 <= score <= 1]:
                raise InputError(
                    f"{side.name}: it has a score of {figure(stray[0])}, "
                    "and a trial’s scores run from 0 to 1."
                )
        if ours.role == "without":
            raise InputError(f"{ours.name}: the file says that this side did not have the tool.")
        if theirs.role == "with":
            raise InputError(f"{theirs.name}: the file says that this side had the tool.")
        if ours.scorer != theirs.scorer:
            raise InputError(
                f"The sides have different kinds of score: {ours.scorer} and {theirs.scorer}."
            )
        if ours.model != theirs.model:
            models = " and ".join(side.model or "one that is not named" for side in (ours, theirs))
            raise InputError(f"A trial needs the same model on both sides, and these had {models}.")
        if not self.tasks:
            raise InputError("No task has a score on both sides. Tasks are matched by name.")

    def cautions(self) -> Iterator[str]:
        ours, theirs = self.with_tool, self.without_tool
        for which, side in (("with", ours), ("without", theirs)):
            if lost := len(side.attempts) - len(side.scores):
                yield (
                    f"There is no sound score for {lost} of {count(len(side.attempts), 'attempt')} "
                    f"{which} the tool, as when the harness, the service or the judge fails. "
                    "Such an attempt is left out, and is not a 0."
                )
        if ours.agent != theirs.agent:
            yield (
                f"The sides had different agents, {ours.agent} and {theirs.agent}. "
                "Check that they differ only by the tool."
            )
        tried = {attempt.task for attempt in ours.attempts + theirs.attempts}
        if lone := sorted(tried - set(self.tasks)):
            yield (
                f"The trial leaves out {count(len(lone), 'task')} without a score on both sides, "
                f"such as “{lone[0]}”."
            )
        versions = [_versions(side) for side in (ours, theirs)]
        if changed := [task for task in self.tasks if versions[0][task] != versions[1][task]]:
            yield (
                f"The sides had different versions of {count(len(changed), 'task')}, such as "
                f"“{changed[0]}”. Check that they differ only by the tool."
            )

    def as_ab(self) -> Json:
        sides = {"with": self.with_tool, "without": self.without_tool}
        rows: list[Json] = [{"task": task} for task in self.tasks]
        usage = {}
        for key, side in sides.items():
            for row in rows:
                row[key] = [
                    Decimal(figure(each.score or 0, 6)) for each in side.judged[row["task"]]
                ]
            usage[key] = _totals(self._counted(side))
        agents = dict.fromkeys(side.agent for side in sides.values())
        versions = _versions(self.without_tool)
        asked = {task: versions[task] for task in self.tasks}
        used = [attempt.used for attempt in self._counted(self.with_tool)]
        return {
            "agent": " against ".join(agents)[:MAX_NAME],
            "model": self.with_tool.model[:MAX_NAME],
            "trials": rows,
            "usage": usage,
            "used": None if None in used else used.count(True),
            "task_set": jsontext.fingerprint([asked, self.with_tool.scorer])[:16],
        }

    def _counted(self, side: Side) -> list[Attempt]:
        return [attempt for task in self.tasks for attempt in side.judged[task]]


def _versions(side: Side) -> dict[str, str]:
    return {task: attempts[0].version for task, attempts in side.judged.items()}


def _totals(attempts: list[Attempt]) -> Json:
    """A total is given only if every attempt has its part, as pages divide it among them all."""
    totals: Json = {}
    tokens = [each.tokens for each in attempts if each.tokens is not None]
    seconds = [each.seconds for each in attempts if each.seconds is not None]
    if len(tokens) == len(attempts) and any(tokens):
        totals["tokens"] = sum(tokens)
    if len(seconds) == len(attempts) and any(seconds):
        totals["seconds"] = to_places(sum(seconds, Decimal(0)), 3)
    return totals
