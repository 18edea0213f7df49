"""A run, arranged for the desk and for readers."""

import statistics
from dataclasses import dataclass
from typing import Any

from reviews.lab.engine import machine
from reviews.lab.engine.bench import TRANSCRIPT_CHARACTERS
from reviews.lab.engine.recipe import Recipe
from reviews.lab.engine.report import Observation, Report, Step
from reviews.tool_reviews.pages import plots

# Each group of steps, under the key of the sub-score that it gives.
_GROUPS = {
    "install": ("Install", ("setup", "install", "fix")),
    "claim": ("Claims", ("check",)),
    "docs": ("README instructions", ("instruction",)),
    "performance": ("Packet tasks", ("task",)),
    "reliability": ("Timing", ("timing", "timing_baseline")),
    "ab": ("The A/B", ("task_baseline", "with", "without")),
}


@dataclass
class RunView:
    recipe: Recipe
    report: Report
    transcript_characters = f"{TRANSCRIPT_CHARACTERS:,}"

    @property
    def groups(self) -> list[tuple[str, str, list[Step]]]:
        return [
            (key, title, steps)
            for key, (title, roles) in _GROUPS.items()
            if (steps := [step for step in self.report.steps if step.role in roles])
        ]

    @property
    def untested(self) -> list[Step]:
        return [step for step in self.report.steps if step.reason]

    @property
    def observations(self) -> list[tuple[Observation, Step]]:
        steps = {step.id: step for step in self.report.steps}
        return [(seen, steps[seen.step]) for seen in self.report.observations]

    @property
    def machine(self) -> str:
        return machine.in_words(self.report.machine)

    @property
    def packages(self) -> list[str]:
        return [f"{name} {version}" for name, version in self.report.machine["packages"].items()]

    @property
    def plot(self) -> dict[str, Any] | None:
        """Each repeat's seconds, on one axis from zero."""
        if not ((timed := self.report.timing) and timed.seconds):
            return None
        sides = {
            "The tool": timed.seconds,
            timed.baseline_name or "The baseline": timed.baseline_seconds,
        }
        slowest = max((*timed.seconds, *timed.baseline_seconds))
        at = plots.axis([0, slowest])
        return {
            "sides": [
                {"label": label, "count": len(seconds), "median": median, "median_at": at(median)}
                | {"dots": plots.dots(seconds, at)}
                for label, seconds in sides.items()
                if seconds and (median := statistics.median(seconds))
            ],
            "ticks": [(at(0), 0), (at(slowest), slowest)],
        }
