"""Whether the words that a plan rests on are in a tree."""

from reviews.audits.engine.plan import Plan, Quote
from scoring.findings.evidence import Rejection
from scoring.findings.tree import Tree
from scoring.findings.verify import Artifact, Citation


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
