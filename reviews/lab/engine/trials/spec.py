"""The keys of `[trial]`, and of a packet of tasks for trials."""

import tomllib
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictBool, StringConstraints, model_validator

from reviews.lab.engine.protocol import Command, Expectation, Script, Seconds
from scoring.formats.schema import Format, invalid
from scoring.scorecard import fields as f

MAX_TASKS = 200
HIDDEN = ".hidden/"
"""Among a source's fixtures, the files of `hidden/` have this before their paths."""

PATTERN = r"^[\w.*?/@ -]{1,200}$"
Pattern = Annotated[str, StringConstraints(pattern=PATTERN)]


@cache
def known_agents() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name("agents.toml").read_text(encoding="utf-8"))


class Task(Format):
    task: Annotated[f.Written, Field(max_length=300)]
    setup: Script = ""
    prompt: f.Written
    solution: Script = ""
    verify: Script
    expect: Expectation = Expectation()
    timeout: Seconds = Decimal(60)
    """For each of `setup`, `solution` and `verify`."""


class _HasTasks(Format):
    tasks: tuple[Task, ...] = Field((), max_length=MAX_TASKS)

    @model_validator(mode="after")
    def _names_each_task_once(self) -> Self:
        if len({task.task for task in self.tasks}) < len(self.tasks):
            raise invalid("tasks: two have the same wording")
        return self


class TaskSet(_HasTasks):
    """Tasks that trials share."""

    version: Literal[1]
    name: Annotated[f.Slug, Field(min_length=1)]
    description: f.Line = ""


class TrialSpec(_HasTasks):
    skills: tuple[Pattern, ...] = Field((), max_length=50)
    service: f.Name = ""
    model: f.Name = ""
    repeats: Annotated[int, Field(strict=True, ge=1, le=10)] = 3
    packet: f.Name = ""
    agent: Command | None = None
    prepare: tuple[Command, ...] = Field((), max_length=20)
    load: Literal["when_needed", "always"] = "when_needed"
    tool_calls: StrictBool = True
    skills_folder: Annotated[str, StringConstraints(pattern=r"^(~/)?[\w./-]{1,200}$")] = "~/skills"
    at_once: Annotated[int, Field(strict=True, ge=1, le=32)] = 8
    turns: Annotated[int, Field(strict=True, ge=1, le=200)] = 20
    """The most requests that one attempt may make."""
    timeout: Seconds = Decimal(300)

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if not (self.tasks or self.packet):
            raise f.unfinished("needs tasks, or a packet of them")
        if not self.agent and not (self.service and self.model):
            raise f.unfinished("needs a service and a model, or an agent of its own")
        if self.agent in known_agents() and not (self.service and self.model):
            raise f.unfinished(f"needs a service and a model for {self.agent}")
        return self
