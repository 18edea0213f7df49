"""Giving each step what a newcomer would have at hand, off the clock."""

import re
from collections.abc import Callable, Iterator

from reviews.execution import samples, scripts, tools
from reviews.execution.reading.project import Project
from reviews.execution.sandbox.box import Execution, Sandbox


class Provisions:
    """Runs each preparing script once. Its time and its failures are never the repository's."""

    def __init__(self, sandbox: Sandbox, project: Project, run: Callable[[str], Execution]) -> None:
        """`run` runs a script in that sandbox."""
        self._sandbox = sandbox
        self._project = project
        self._run = run
        self._toolbox = tools.Toolbox(project)
        self._done: dict[str, Execution] = {}

    def make(self, command: str, *first: str) -> Execution | None:
        """Run `first` and then what a command needs. Returns the first of them that failed."""
        runs = [self._once(script) for script in (*first, *self._scripts(command))]
        return next((run for run in runs if not run.passed), None)

    def _scripts(self, command: str) -> Iterator[str]:
        yield from self._toolbox.scripts_for(command)
        # A published package comes ready made.
        if re.search(r"\$\{?PACKAGE\b", command) and not self._sandbox.has_variable("PACKAGE"):
            yield scripts.pack_script(self._project)
        if samples.FOLDER in command:
            yield samples.MAKE

    def _once(self, script: str) -> Execution:
        if script not in self._done:
            with self._sandbox.off_the_clock(tools.SECONDS):
                self._done[script] = self._run(script)
        return self._done[script]
