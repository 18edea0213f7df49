"""A review's trial, arranged for its page."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from reviews.publishing.pages.tags import percent
from reviews.tool_reviews.content import Json
from reviews.tool_reviews.content.wording import tally
from reviews.tool_reviews.pages import plots
from scoring.formats import jsontext
from scoring.scorecard.wording import figure

SIDES = {"with": "With the tool", "without": "Without it"}
# A larger trial shows only each task's tally, so that its page stays small.
MOST_CELLS = 1_000
# The lab records this for any agent that a protocol spells out.
_A_COMMAND = "a command"
_AGENTS = {"built-in": "Rocky’s built-in agent", _A_COMMAND: "an agent given as a command"}


@dataclass(frozen=True)
class Attempt:
    """One cell of the grid. Tasks and attempts are numbered from 1, as `trials` lists them."""

    task: int
    side: str
    number: int
    score: Decimal | int

    @property
    def tone(self) -> str:
        if 0 < self.score < 1:
            return "mixed"
        return "good" if self.score else "bad"

    @property
    def mark(self) -> str:
        return {"good": "✓", "bad": "✕"}.get(self.tone) or percent(self.score)

    @property
    def fate(self) -> str:
        return {"good": "passed", "bad": "failed"}.get(self.tone) or f"scored {self.mark}"


@dataclass(frozen=True)
class TrialView:
    ab: Json
    found: Json
    """Its arithmetic, as the revision stores it."""

    @cached_property
    def figures(self) -> str:
        ours, theirs = percent(self.found["with_tool"]), percent(self.found["without_tool"])
        did = f"Scored {ours} on" if self.has_part_marks else f"Solved {ours} of"
        return f"{did} {len(self.ab['trials'])} tasks with it and {theirs} without, {self._gain}"

    @property
    def _gain(self) -> str:
        low, high = self.found["interval"]
        if low > 0:
            return f"a gain of between {_points(low)} and {_points(high)} points"
        if high < 0:
            return f"a loss of between {_points(high)} and {_points(low)} points"
        return f"anything from a loss of {_points(low)} to a gain of {_points(high)} points"

    @cached_property
    def has_part_marks(self) -> bool:
        scores = (score for task in self.ab["trials"] for side in SIDES for score in task[side])
        return any(0 < score < 1 for score in scores)

    @property
    def agent(self) -> str:
        agent: str = self.ab.get("agent", "")
        return _AGENTS.get(agent, agent)

    @property
    def labels(self) -> list[str]:
        """What a reader should know wherever the result is shown."""
        labels = []
        if harness := self.ab.get("imported_from"):
            labels.append(f"imported from {harness}")
        if self.ab.get("model_judged"):
            labels.append("model-judged")
        return labels

    @property
    def setting(self) -> str | None:
        """A hash of its tasks, agent and model, or `None` if the last two are not both named."""
        if not self.ab.get("model") or self.ab.get("agent") in (None, "", _A_COMMAND):
            return None
        named = [self.ab.get(key) for key in ("task_set", "agent", "model")]
        return jsontext.fingerprint([named, sorted(task["task"] for task in self.ab["trials"])])

    @cached_property
    def sides(self) -> list[Json]:
        """Each side's share solved, and what one of its attempts took on average."""
        sides = []
        for side, label in SIDES.items():
            attempts = sum(len(task[side]) for task in self.ab["trials"])
            spent = self.ab.get("usage", {}).get(side, {})
            means: Json = {key: Decimal(total) / attempts for key, total in spent.items() if total}
            if "tokens" in means:
                means["tokens"] = f"{means['tokens']:,.0f}"
            share = self.found[f"{side}_tool"]
            sides.append({"label": label, "share": share, "attempts": attempts, **means})
        return sides

    @property
    def plot(self) -> Json:
        """The effect and its interval, in points."""
        effect = 100 * self.found["difference"]
        interval = [100 * end for end in self.found["interval"]]
        return {"effect": effect, "interval": interval, **plots.difference(effect, interval)}

    @property
    def grid(self) -> list[Json]:
        has_cells = sum(side["attempts"] for side in self.sides) <= MOST_CELLS
        rows = []
        for number, task in enumerate(self.ab["trials"], 1):
            sides = []
            for side in SIDES:
                scores = enumerate(task[side] if has_cells else (), 1)
                attempts = [Attempt(number, side, at, score) for at, score in scores]
                sides.append({"attempts": attempts, "tally": tally(task[side])})
            rows.append({"task": task["task"], "sides": sides})
        return rows


def _points(share: Decimal | int) -> str:
    """Whole points, unless that would round an end of the interval to 0."""
    points = abs(100 * Decimal(share))
    return figure(points, max(-points.adjusted(), 0))
