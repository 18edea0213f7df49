"""A run, arranged for the desk and for readers."""

from dataclasses import dataclass

from reviews.lab.engine import machine
from reviews.lab.engine.formats import Report
from reviews.lab.engine.recipe import Recipe
from reviews.lab.engine.report import LAB_VERSION, PREPARATION, Observation, Step, StepGroup
from reviews.lab.engine.steps.registry import kinds
from reviews.lab.engine.transcripts import TRANSCRIPT_CHARACTERS


@dataclass
class RunView:
    recipe: Recipe
    report: Report
    transcript_characters = f"{TRANSCRIPT_CHARACTERS:,}"

    @property
    def groups(self) -> dict[StepGroup, list[Step]]:
        groups = {}
        for group in (PREPARATION, *(kind.group for kind in kinds())):
            if steps := [step for step in self.report.steps if step.group == group]:
                groups[group] = steps
        return groups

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
