"""A packet's control: a tool that does nothing must do none of its tasks."""

import os
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from reviews.execution.progress import Listener
from reviews.execution.reasons import LAB_REASONS
from reviews.execution.sandbox.settings import Settings
from reviews.lab.engine import editing
from reviews.lab.engine.clean import CleanSandbox
from reviews.lab.engine.formats import Report
from reviews.lab.engine.protocol import parse, read_text
from reviews.lab.engine.recipe import Recipe, Source
from reviews.lab.engine.report import Step
from reviews.lab.engine.runner import run_protocol
from reviews.lab.engine.steps import tasks
from reviews.lab.engine.trials.judge import Judge
from reviews.lab.engine.trials.spec import Task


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


def is_for_trials(folder: Path) -> bool:
    """Whether a packet's tasks are for an agent."""
    path = folder / "packet.toml"
    tasks = parse(read_text(path), name=str(path)).get("tasks")
    return isinstance(tasks, list) and any(isinstance(t, dict) and "prompt" in t for t in tasks)


def faults_of_tasks(listed: Sequence[Task], settings: Settings) -> list[str]:
    """Why any of a trial's tasks cannot be used. Raises `SandboxUnavailable`."""

    def prove(share: Sequence[Task]) -> list[str]:
        found = []
        with closing(CleanSandbox(settings)) as clean:
            for task in share:
                proof = Judge(clean, None, {}).prove(task)
                if proof.reason:
                    said = f"“{task.task}” cannot be used, as {LAB_REASONS[proof.reason]}."
                    found.append(f"{said} {proof.result.run.output[-300:]}".strip())
                elif not task.solution.strip():
                    found.append(f"“{task.task}” has no solution.")
        return found

    cores = min(os.cpu_count() or 1, settings.cores)
    with ThreadPoolExecutor(cores) as pool:
        shares = pool.map(prove, [listed[start::cores] for start in range(cores)])
        return [fault for share in shares for fault in share]
