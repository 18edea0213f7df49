"""Giving each step what a newcomer would have at hand, off the clock."""

import re
from collections.abc import Callable, Iterator

from reviews.execution import samples, scripts, tools
from reviews.execution.reading.project import Project
from reviews.execution.sandbox.box import Execution, Sandbox


class Provisions:
    """Audits and the lab share it. Nothing that is done here is put down to the repository."""

    def __init__(self, sandbox: Sandbox, project: Project, on_wait: Callable[[], None]) -> None:
        self._sandbox, self._project, self._on_wait = sandbox, project, on_wait
        self._toolbox = tools.Toolbox(project)
        self._done: dict[str, Execution] = {}

    def make(self, command: str, *first: str) -> Execution | None:
        """Provide for a command, after any `first` scripts. Returns what failed, now or earlier."""
        runs = [self._once(script) for script in (*first, *self._scripts(command))]
        return next((run for run in runs if not run.passed), None)

    def _scripts(self, command: str) -> Iterator[str]:
        yield from self._toolbox.scripts_for(command)
        if re.search(r"\$\{?PACKAGE\b", command):
            yield scripts.pack_script(self._project)
        if samples.FOLDER in command:
            yield samples.MAKE

    def _once(self, script: str) -> Execution:
        if script not in self._done:
            with self._sandbox.off_the_clock(tools.SECONDS):
                self._done[script] = self._sandbox.run(script, on_output=lambda _: self._on_wait())
        return self._done[script]
