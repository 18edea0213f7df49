"""Whether the tool's own code ran and worked. A watch of a tool that only crashed shows nothing."""

import re
from collections.abc import Iterable

from reviews.execution.sandbox.layout import CHECKOUT, HOME, SCRATCH, TOOLS
from reviews.lab.engine.judging import CommandResult
from reviews.lab.engine.programs import BASIC
from reviews.lab.engine.protocol import Expectation
from reviews.lab.engine.report import Step
from reviews.lab.engine.watch.trace import Process, Trace

_INTERPRETER = re.compile(r"(python|pip|node|npm|npx|perl|ruby)[\d.]*|(ba|da|z)?sh")


class OwnCode:
    def __init__(self) -> None:
        self._has_worked = False
        self._perhaps: set[str] = set()
        """The steps that worked without a program of the tool's, as a library's do."""

    def note(self, step: Step, result: CommandResult, expect: Expectation) -> None:
        """Take in the first run of one of the tool's commands."""
        if result.lost:
            return
        trace = result.trace
        started = [process for process in trace.processes.values() if process.programs][1:]
        # A linter may exit with 1 as it should. A crash does too, but prints nothing expected.
        wants_output = expect.contains or expect.equals or expect.at_least or expect.at_most
        did_its_job = step.outcome in ("hit", "partly") and bool(wants_output)
        # A server is stopped by us, so it has worked if what talked to it did.
        has_served = bool(result.run.served) and result.run.passed
        if own := [process for process in started if _is_the_tools(trace, process)]:
            ended_well = any(process.code == 0 or process.got_sigpipe for process in own)
            self._has_worked = self._has_worked or ended_well or has_served
            could_have_worked = did_its_job
        else:
            ended_well = any(p.code == 0 and p.programs[-1] not in BASIC for p in started)
            could_have_worked = did_its_job or has_served or (ended_well and result.run.passed)
        if could_have_worked:
            self._perhaps.add(step.id)

    def has_worked(self, steps: Iterable[Step]) -> bool:
        """A step that holds without the tool as well does not show that."""
        for step in steps:
            needs_the_tool = not step.weak and step.reason != "holds_without_the_tool"
            if step.id in self._perhaps and needs_the_tool:
                return True
        return self._has_worked


def _is_the_tools(trace: Trace, process: Process) -> bool:
    """Whether it ran a program that the install brought, or a script in the checkout."""
    folder = trace.folder(process)
    for path, name in zip(process.paths, process.programs, strict=True):
        path = path if path.startswith("/") else f"{folder}/{path}"
        is_installed = path.startswith(f"{HOME}/") and not path.startswith(f"{TOOLS}/")
        if is_installed and not _INTERPRETER.fullmatch(name):
            return True
    script = b"".join(process.arguments[1:2]).decode(errors="replace")
    is_interpreted = bool(_INTERPRETER.fullmatch(process.programs[-1]))
    return is_interpreted and script.startswith((f"{CHECKOUT}/", f"{SCRATCH}/node_modules/"))
