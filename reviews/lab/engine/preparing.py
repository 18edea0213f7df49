"""What comes before every kind of step: building the fixtures, and installing the tool."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import IO, Any

from reviews.lab.engine.bench import Bench
from reviews.lab.engine.judging import Judgement
from reviews.lab.engine.pipes import KILLED, STOP_AT_A_FAILURE
from reviews.lab.engine.protocol import CommandSpec, Install
from reviews.lab.engine.recipe import Recipe, Source
from reviews.lab.engine.report import FIX, INSTALL, SETUP, Step, StepRole
from reviews.lab.engine.session import Environment, Session
from reviews.lab.engine.workspace import Workspace
from scoring.exact import to_places


@dataclass
class Preparation:
    session: Session
    bench: Bench
    workspace: Workspace
    read: Callable[[str], bytes]
    """Gives a fixture file by its hash."""

    def run(self, recipe: Recipe) -> dict[str, Any]:
        """Return the `install` section, which is empty if the install is untested."""
        session = self.session
        protocol = recipe.protocol.protocol
        if packet := recipe.packet:
            label = "The packet’s fixtures"
            session.packet_fixtures = self._build(packet, packet.packet.setup, label)
        session.fixtures = self._build(recipe.protocol, protocol.setup, "The protocol’s fixtures")
        return {} if session.obstacle else self._install(protocol.install)

    def _build(self, source: Source, setup: str, label: str) -> IO[bytes] | None:
        """Add to the work folder and save it, so that a protocol's fixtures hold its packet's."""
        session = self.session
        if session.obstacle or not (source.fixtures or setup.strip()):
            return session.packet_fixtures
        session.announce(label)
        files = {each.path: (self.read(each.sha256), each.executable) for each in source.fixtures}
        is_built = self.workspace.add(files)
        if setup.strip():
            step_id = session.next_id(SETUP)
            script = STOP_AT_A_FAILURE + setup
            result = self.bench.run(step_id, script, Decimal(120), verbs={}, observing="off")
            is_built = is_built and result.run.code in (0, KILLED)
            reason = "registry_login" if result.run.was_refused else "setup_failed"
            judgement = Judgement("hit") if is_built else Judgement(reason=reason)
            session.record(step_id, label, setup.strip(), judgement, result)
        saved = self.workspace.save() if is_built else None
        if not saved:
            session.obstacle = "setup_failed"
        return saved

    def _install(self, install: Install) -> dict[str, Any]:
        session = self.session
        start = len(session.steps)
        works_as_written = self._run_steps(install, "Install")
        is_installed = works_as_written
        notes = []
        for fix in install.fixes:
            if self._run(FIX, f"Fix: {fix.note}", fix.run, install.timeout).outcome != "hit":
                is_installed = False
                break
            notes.append(fix.note)
        if not works_as_written and notes and len(notes) == len(install.fixes):
            is_installed = self._run_steps(install, "Install again")
        if not is_installed:
            session.obstacle = session.obstacle or "not_installed"

        taken = session.steps[start:]
        if not taken or any(step.reason for step in taken):
            return {}
        section = {"fails_as_written": not works_as_written, "manual_fixes": notes}
        if not is_installed:  # The time until it broke is not the time that an install takes.
            return section
        seconds = Decimal(sum(step.seconds or 0 for step in taken))
        return section | {"minutes": to_places(seconds / 60, 2)}

    def _run_steps(self, install: Install, label: str) -> bool:
        """Run the install's steps until one does not work. Returns whether all did."""
        for number, command in enumerate(install.steps, 1):
            step = self._run(INSTALL, f"{label}, step {number}", command, install.timeout)
            if step.outcome != "hit":
                return False
        return True

    def _run(self, role: StepRole, label: str, command: str, timeout: Decimal) -> Step:
        self.session.announce(label)
        step_id = self.session.next_id(role)
        spec = CommandSpec(run=command, timeout=timeout)
        result = self.session.execute(step_id, spec, Environment({}), "traced", installing=True)
        if result.run.passed and not result.lost:
            judgement = Judgement("hit")
        elif reason := result.hindered(installing=True):
            judgement = Judgement(reason=reason)
        else:
            judgement = Judgement("miss")
        return self.session.record(step_id, label, command, judgement, result)
