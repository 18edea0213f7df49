"""Instructions: what the README says to do, followed in order in one folder and one shell."""

import re

from pydantic import Field, StrictBool

from reviews.lab.engine.benches import Environment
from reviews.lab.engine.forms import EXPECT, SERVER, TIMEOUT, Input, RowsForm
from reviews.lab.engine.protocol import BasePacket, BaseProtocol, CommandSpec
from reviews.lab.engine.report import StepGroup, StepRole
from reviews.lab.engine.session import Session
from reviews.lab.engine.steps.base import Sections, StepKind
from scoring.scorecard import fields as f

GROUP = StepGroup("docs", "README instructions")
INSTRUCTION = StepRole("instruction", GROUP)
_IN_THE_BACKGROUND = re.compile(r"(?m)(?<![&>|])&[ \t]*$")


class InstructionSpec(CommandSpec):
    text: f.Written
    drafted: StrictBool = False
    """It is Rocky's guess at what the README means, so its failure blames nobody."""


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
        main={
            "text": Input("text", "What the README says"),
            "run": Input("command", "Command"),
            **SERVER,
            "drafted": Input(
                "flag", "This is Rocky’s guess, so a failure does not count against the README"
            ),
        },
        more=EXPECT | TIMEOUT,
    )
    desk_template = "lab/steps/instructions/desk.html"
    group = GROUP

    def run(self, session: Session, protocol: ProtocolKeys, packet: BasePacket | None) -> Sections:
        environment = Environment(protocol.verbs, follows_on=True)
        judged = []
        has_a_gap = False
        for instruction in protocol.instructions:
            doubt = None
            if instruction.drafted:
                doubt = "unconfirmed"
            elif has_a_gap:
                doubt = "earlier_failure"
            step, result = session.run_step(
                INSTRUCTION, instruction.text, instruction, environment, doubt=doubt
            )
            # A later instruction may need what this one was kept from doing, or left running.
            was_hindered = step.reason not in (None, "unconfirmed") and not result.run.passed
            if was_hindered or _IN_THE_BACKGROUND.search(instruction.run):
                has_a_gap = True
            if step.outcome:
                judged.append(step)
        if not judged:
            return {}
        wrong = [step.label for step in judged if step.outcome == "miss"]
        return {"docs": {"wrong_instructions": wrong}}


KIND = Instructions()
