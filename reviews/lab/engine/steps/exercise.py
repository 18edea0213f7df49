"""A packet's command that runs all of the tool's code for the watch, and scores nothing."""

from decimal import Decimal

from reviews.lab.engine.benches import Environment
from reviews.lab.engine.protocol import BasePacket, BaseProtocol, Command, CommandSpec, Seconds
from reviews.lab.engine.report import StepGroup, StepRole
from reviews.lab.engine.session import Session
from reviews.lab.engine.steps.base import Sections, StepKind
from scoring.formats.schema import Format

GROUP = StepGroup("exercise", "Running its code")
EXERCISE = StepRole("exercise", GROUP, hit="all ran")
LABEL = "All of its code, for the watch"
NOT_ALL_RUN = "not_all_run"


class ExerciseSpec(Format):
    run: Command
    timeout: Seconds = Decimal(120)


class PacketKeys(BasePacket):
    exercise: ExerciseSpec | None = None


class Exercise(StepKind):
    name = "exercise"
    roles = [EXERCISE]
    packet_keys = PacketKeys
    group = GROUP

    def run(self, session: Session, protocol: BaseProtocol, packet: PacketKeys | None) -> Sections:
        if packet is None or packet.exercise is None:
            return {}
        spec = CommandSpec(run=packet.exercise.run, timeout=packet.exercise.timeout)
        environment = Environment(protocol.verbs, in_packet=True)
        step, result = session.run_step(EXERCISE, LABEL, spec, environment, doubt=NOT_ALL_RUN)
        # Among many scripts, a refused host or a missing program need not be why it failed.
        if step.reason and not result.lost:
            session.mark_untested(step, NOT_ALL_RUN)
        return {}


KIND = Exercise()
