"""A protocol from start to finish, and the sections of the scorecard that it gives."""

from collections.abc import Callable
from pathlib import Path

from reviews.evidence.tree import FolderTree
from reviews.execution.progress import Listener
from reviews.execution.reading.project import Project
from reviews.execution.sandbox.settings import Settings
from reviews.lab.engine import machine
from reviews.lab.engine.bench import open_bench
from reviews.lab.engine.formats import Report
from reviews.lab.engine.preparing import Preparation
from reviews.lab.engine.recipe import Recipe
from reviews.lab.engine.report import LAB_VERSION, Step
from reviews.lab.engine.session import Session
from reviews.lab.engine.settings import services_of
from reviews.lab.engine.steps.base import Sections
from reviews.lab.engine.steps.registry import kinds


def run_protocol(
    checkout: Path,
    recipe: Recipe,
    read: Callable[[str], bytes],
    *,
    settings: Settings,
    listener: Listener[Step] | None = None,
) -> Report:
    """`read` gives a fixture file by its hash. Raises `SandboxUnavailable` and `InputError`."""
    protocol = recipe.protocol.protocol
    packet = recipe.packet.packet if recipe.packet else None
    services = services_of(protocol)
    package = Project(FolderTree(checkout)).package
    with open_bench(checkout, settings) as (bench, workspace):
        bench.begin(services)
        session = Session(bench, workspace)
        session.begin(protocol.verbs, listener or Listener())
        results = {"install": Preparation(session, bench, workspace, read).run(recipe)}
        described = machine.describe(bench, package.name if package else None)
        for kind in kinds():
            _merge(results, kind.run(session, protocol, packet))
    report = Report(
        results=results,
        observations=tuple(bench.observations),
        untested=tuple(_untested(step) for step in session.steps if step.reason),
        watched=bench.is_fully_observed,
        steps=tuple(session.steps),
        machine=described,
        lab_version=LAB_VERSION,
        **session.report_keys,
    )
    return report.with_disclosures(protocol.disclosed)


def _merge(results: Sections, more: Sections) -> None:
    """Two kinds may each give a part of a section, as tasks and a timing do of `performance`."""
    for name, section in more.items():
        if isinstance(section, list):
            results[name] = results.get(name, []) + section
        else:
            results[name] = results.get(name, {}) | section


def _untested(step: Step) -> dict[str, str]:
    named = {"claim": step.claim} if step.claim else {"what": step.label}
    return named | {"reason": step.reason or "", "step": step.id}
