"""A run, arranged for the desk and for readers."""

from collections.abc import Mapping
from dataclasses import dataclass

from reviews.lab.engine import machine
from reviews.lab.engine.formats import Report
from reviews.lab.engine.recipe import Recipe
from reviews.lab.engine.report import LAB_VERSION, PREPARATION, Observation, Step, StepGroup
from reviews.lab.engine.steps.registry import kinds
from reviews.lab.engine.steps.trial import trial_of
from reviews.lab.engine.transcripts import TRANSCRIPT_CHARACTERS
from reviews.lab.pages.grids import Row, grid


@dataclass
class RunView:
    recipe: Recipe
    report: Report
    earlier: Mapping[str, str] | None = None
    """The definitions of the version that was tested before."""
    transcript_characters = f"{TRANSCRIPT_CHARACTERS:,}"

    @property
    def groups(self) -> dict[StepGroup, list[Step]]:
        groups = {}
        shown_anyway = {kind.group for kind in kinds() if kind.has_more_to_show(self.report)}
        for group in (PREPARATION, *(kind.group for kind in kinds())):
            steps = [step for step in self.report.steps if step.group == group]
            if steps or group in shown_anyway:
                groups[group] = steps
        return groups

    @property
    def changed_definitions(self) -> dict[str, list[str]]:
        """The names of those that were added, changed and removed since the earlier version."""
        now = self.report.definitions
        if not (self.earlier and now):
            return {}
        changes = {
            "added": [name for name in now if name not in self.earlier],
            "changed": [name for name in now if self.earlier.get(name, now[name]) != now[name]],
            "removed": [name for name in self.earlier if name not in now],
        }
        return {change: names for change, names in changes.items() if names}

    @property
    def attempts(self) -> list[Row]:
        trial = trial_of(self.report)
        return grid(trial.tasks, trial.attempts) if trial else []

    @property
    def untested(self) -> list[Step]:
        return [step for step in self.report.steps if step.reason]

    @property
    def weak(self) -> list[Step]:
        return [step for step in self.report.steps if step.weak]

    @property
    def failed_guesses(self) -> list[Step]:
        return [step for step in self.report.steps if step.reason == "unconfirmed"]

    @property
    def is_of_an_earlier_lab(self) -> bool:
        return self.report.lab_version < LAB_VERSION

    @property
    def was_found_clean(self) -> bool:
        """Whether the tool ran, was watched to the end, and touched nothing."""
        return "findings" in self.report.results.get("safety", {}) and not self.report.observations

    @property
    def gap_step(self) -> Step | None:
        """The step in which the watch fell short."""
        gap = self.report.gap
        return next((step for step in self.report.steps if gap and step.id == gap.step), None)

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
