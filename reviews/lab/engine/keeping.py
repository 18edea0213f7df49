"""Turning a try into a check: what there is to pick from, and how a pick would be judged."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from reviews.execution.sandbox.box import Execution
from reviews.lab.engine.judging import CommandResult, Judgement, judge
from reviews.lab.engine.numbers import number_in
from reviews.lab.engine.protocol import Expectation
from reviews.lab.engine.trying import KEPT_CHARACTERS

MOST_LINES = 100
_LONGEST_LINE = 200
# These stand for text that a check would see in their place.
_REDACTED = ("[decoy]", "[registry]")


@dataclass(frozen=True)
class Try:
    report: Mapping[str, Any]
    """As `WarmBench.attempt` gives it."""

    @property
    def exit_code(self) -> int | None:
        code: int | None = self.report["steps"][-1].get("exit_code")
        return code

    @property
    def has_failed(self) -> bool:
        return self.exit_code != 0

    @property
    def lines(self) -> list[str]:
        """The lines that a check could expect. What a command printed as it failed is none."""
        if self.has_failed:
            return []
        stdout = self.report["stdout"]
        # Of a long output only the two ends are kept, and no line runs from one to the other.
        printed = stdout[:KEPT_CHARACTERS].splitlines()[: MOST_LINES - 1]
        printed += stdout.rstrip().splitlines()[-1:]
        lines = []
        for line in printed:
            text = line.strip()[:_LONGEST_LINE].rstrip()
            is_redacted = any(mark in text for mark in _REDACTED)
            if text and text.expandtabs().isprintable() and not is_redacted:
                lines.append(text)
        return list(dict.fromkeys(lines))

    @property
    def number(self) -> Decimal | None:
        return None if self.has_failed else number_in(self.report["stdout"])

    def judge(self, expect: Expectation) -> Judgement:
        return _judge(self.exit_code, self.report["stdout"], expect)

    def judge_control(self, expect: Expectation) -> Judgement | None:
        """How a tool that does nothing would fare, if the control could be run."""
        control = self.report.get("control")
        return _judge(control["exit_code"], control["stdout"], expect) if control else None


def _judge(code: int | None, stdout: str, expect: Expectation) -> Judgement:
    return judge(CommandResult(Execution("exited", code, 0, "", ()), stdout.encode()), expect)
