"""Checks: a command for a claim, and what it must show."""

from typing import get_args

from pydantic import Field

from reviews.lab.engine.forms import EXPECT, SERVER, TIMEOUT, VERIFY, Input, RowsForm, expectation
from reviews.lab.engine.judging import judge
from reviews.lab.engine.protocol import BasePacket, BaseProtocol, Expectation, VerifiedSpec
from reviews.lab.engine.report import StepGroup, StepRole
from reviews.lab.engine.session import Session
from reviews.lab.engine.steps.base import Sections, StepKind
from scoring.formats.schema import Lower
from scoring.scorecard import fields as f
from scoring.scorecard.results import CheckKind

GROUP = StepGroup("claim", "Claims")
CHECK = StepRole("check", GROUP, hit="hit", miss="miss")
_KINDS = {kind: kind.capitalize() for kind in get_args(CheckKind)}


class CheckSpec(VerifiedSpec):
    claim: f.Key
    kind: Lower[CheckKind] = "exact"
    partly: Expectation | None = None


class ProtocolKeys(BaseProtocol):
    checks: tuple[CheckSpec, ...] = Field((), max_length=200)


class Checks(StepKind):
    name = "checks"
    roles = [CHECK]
    gives = {"claim_checks"}
    protocol_keys = ProtocolKeys
    form = RowsForm(
        noun="check",
        title_key="claim",
        main={
            "claim": Input("claim", "Claim", "Choose…"),
            "kind": Input("choice", "Kind of check", "Not said", _KINDS),
            "run": Input("command", "Command"),
            **SERVER,
            **VERIFY,
            **EXPECT,
            **TIMEOUT,
        },
        more=expectation("partly"),
        summary="What would count as partly",
    )
    desk_template = "lab/steps/checks/desk.html"
    group = GROUP

    def run(self, session: Session, protocol: ProtocolKeys, packet: BasePacket | None) -> Sections:
        rows = []
        for check in protocol.checks:
            label = f"Check of claim {check.claim}"
            step, _ = session.run_step(CHECK, label, check, partly=check.partly, claim=check.claim)
            if step.outcome:
                row = {"claim": check.claim, "kind": check.kind}
                rows.append(row | {"outcome": step.outcome, "observed": step.observed})
            if step.outcome in ("hit", "partly"):
                control = judge(session.control(step, check), check.expect, check.partly)
                if control.outcome in ("hit", step.outcome):
                    session.amend(step, weak=True)
        return {"claim_checks": rows}


KIND = Checks()
