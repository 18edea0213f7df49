"""A packet's control: a tool that does nothing must do none of its tasks."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from reviews.execution.progress import Listener
from reviews.execution.sandbox.settings import Settings
from reviews.lab.engine import editing
from reviews.lab.engine.formats import Report
from reviews.lab.engine.recipe import Recipe, Source
from reviews.lab.engine.report import Step
from reviews.lab.engine.runner import run_protocol
from reviews.lab.engine.steps import tasks


def with_no_tool(packet: Source) -> Recipe:
    """A recipe in which nothing is installed, and each verb and server does nothing."""
    verbs = dict.fromkeys(packet.packet.verbs, "true")
    text = editing.put("version = 1\ninstall.steps = []\n", ["verbs"], verbs or None)
    if "mcp-" in packet.text:
        text = editing.put(text, ["mcp"], {"start": "true"})
    for task in packet.packet.tasks:  # type: ignore[attr-defined]
        if task.server not in ("", "mcp"):
            text = editing.put(text, ["servers", task.server], {"start": "true"})
    return Recipe(protocol=Source(text=text), packet=packet)


def run(
    packet: Source, read: Callable[[str], bytes], *, settings: Settings, listener: Listener[Step]
) -> Report:
    """Run the tasks on an empty checkout. Raises `SandboxUnavailable`."""
    with tempfile.TemporaryDirectory() as nothing:
        return run_protocol(
            Path(nothing),
            with_no_tool(packet),
            read,
            settings=settings,
            listener=listener,
            only=[tasks.GROUP],
        )


def faults(report: Report) -> list[str]:
    """Why the packet cannot be used, given the report of `run`."""
    found = []
    for step in report.steps:
        if step.role == tasks.TASK.name and step.outcome == "hit":
            found.append(f"A tool that does nothing does the task “{step.label}”.")
        # Silence has no number in it. Any other reason leaves the task unproven.
        elif step.reason and step.reason != "no_number" and step.role != tasks.BASELINE.name:
            found.append(f"“{step.label}” could not be run, as {step.why}.")
            if step.reason in ("setup_failed", "clean_failed"):
                break
    return found
