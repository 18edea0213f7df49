"""An audit's plan, and whether the repository still holds the words that it quotes."""

from typing import Literal, Self

from pydantic import Field, model_validator

from reviews.execution.planning.plan import MAX_STEPS, PHASES, Quote, Step
from scoring.findings.evidence import Rejection
from scoring.findings.tree import Tree
from scoring.findings.verify import Artifact, Citation
from scoring.formats import jsontext
from scoring.formats.schema import Format, invalid


class Plan(Format):
    version: Literal[1] = 1
    steps: tuple[Step, ...] = Field(max_length=MAX_STEPS)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        order = [step.order for step in self.steps]
        if order != sorted(order):
            phases = ", ".join(PHASES)
            raise invalid(f"steps: the phases must come in the order {phases}, with fallbacks last")
        return self

    @property
    def rests_on_a_guess(self) -> bool:
        """Whether the first choice for the example, or for the tests, is only our own."""
        last = {step.phase: step for step in self.steps if not step.fallback}
        return any(step.guessed for phase, step in last.items() if phase in ("first_value", "test"))

    @property
    def hash(self) -> str:
        """The same for the same journey, also after its quotes have moved to other lines."""
        lines = {"steps": {"__all__": {"quote": {"line"}}}}
        content = self.model_dump(exclude_defaults=True, exclude=lines)
        return jsontext.fingerprint(content)


def read_plan(data: bytes | str, *, name: str) -> Plan:
    """Read a plan file, or raise `InputError`."""
    return Plan.read(jsontext.read(data, name=name), name=name)


def lost_quotes(plan: Plan, tree: Tree) -> list[Quote]:
    """The quotes that are gone from their files. A pinned plan holds while there are none."""
    quotes = [step.quote for step in plan.steps if step.quote]
    citations = [Citation(f"{quote.path}:{quote.line}", quote.text) for quote in quotes]
    outcomes = Artifact(tree, {}).check(citations, strict_lines=False)
    pairs = zip(quotes, outcomes, strict=True)
    return [quote for quote, outcome in pairs if isinstance(outcome, Rejection)]


def verified(plan: Plan, tree: Tree) -> Plan:
    """The plan, with each step whose quote is not in the tree turned into a guess."""
    lost = lost_quotes(plan, tree)
    steps = (step.edited(quote=None) if step.quote in lost else step for step in plan.steps)
    return Plan(version=plan.version, steps=tuple(steps))
