"""Instructions: what the README says to do, and whether it works."""

from pydantic import Field

from reviews.lab.engine.forms import EXPECT, TIMEOUT, Input, RowsForm
from reviews.lab.engine.protocol import BasePacket, BaseProtocol, CommandSpec
from reviews.lab.engine.report import StepGroup, StepRole
from reviews.lab.engine.session import Session
from reviews.lab.engine.steps.base import Sections, StepKind
from scoring.scorecard import fields as f

GROUP = StepGroup("docs", "README instructions")
INSTRUCTION = StepRole("instruction", GROUP)


class InstructionSpec(CommandSpec):
    text: f.Written


class ProtocolKeys(BaseProtocol):
    instructions: tuple[InstructionSpec, ...] = Field((), max_length=100)


class Instructions(StepKind):
    name = "instructions"
    roles = [INSTRUCTION]
    gives = {"docs"}
    protocol_keys = ProtocolKeys
    form = RowsForm(
        noun="instruction",
        title_key="text",
        main={"text": Input("text", "What the README says"), "run": Input("command", "Command")},
        more=EXPECT | TIMEOUT,
    )
    desk_template = "lab/steps/instructions/desk.html"
    group = GROUP

    def run(self, session: Session, protocol: ProtocolKeys, packet: BasePacket | None) -> Sections:
        judged = []
        for instruction in protocol.instructions:
            step, _ = session.run_step(INSTRUCTION, instruction.text, instruction)
            if step.outcome:
                judged.append(step)
        if not judged:
            return {}
        wrong = [step.label for step in judged if step.outcome == "miss"]
        return {"docs": {"wrong_instructions": wrong}}


KIND = Instructions()
