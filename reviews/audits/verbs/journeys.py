"""Which plan an audit follows, so that two audits of a repository measure the same thing."""

from dataclasses import dataclass
from datetime import datetime

from reviews.audits.engine.outcome import Outcome
from reviews.audits.engine.plan import Plan
from reviews.audits.engine.planner import plan_journey
from reviews.audits.engine.quotes import lost_quotes
from reviews.evidence.tree import FolderTree
from reviews.models import Audit, Journey
from reviews.publishing.verbs.common import log

PLANNED = "Planned from the repository’s own instructions."
PINNED = "The repository’s pinned journey, which ran cleanly at {}."
REPLANNED = "Replanned:"
EDITED = "An editor changed it."


@dataclass(frozen=True)
class Choice:
    plan: Plan
    note: str
    edited: bool = False


def choose(audit: Audit, tree: FolderTree) -> Choice:
    """The editor's plan or else the pinned one, while its quotes are in the tree; or a new one."""
    if not (kept := _kept(audit)):
        return Choice(plan_journey(tree), PLANNED)
    if not (lost := lost_quotes(kept.plan, tree)):
        return kept
    gone = "; ".join(f"{quote.path} no longer says “{quote.text[:200]}”" for quote in lost)
    return Choice(plan_journey(tree), f"{REPLANNED} {gone}.")


def pin(audit: Audit, outcome: Outcome, *, now: datetime) -> None:
    """Pin the plan of a clean run. A private audit leaves no such trace."""
    if audit.private or not audit.repository or not outcome.pinnable:
        return
    pinned = Journey.objects.filter(repository=audit.repository).first()
    # A review's commit may be an old one, whose journey should not displace today's.
    if pinned and (audit.subject_id or Plan.model_validate(pinned.plan).hash == outcome.plan.hash):
        return
    journey = {"plan": outcome.plan.data(), "edited": audit.plan_edited, "commit": audit.commit}
    Journey.objects.update_or_create(repository=audit.repository, defaults=journey)
    log(audit, "pinned the journey", "Later audits will repeat it.", actor=None, now=now)


def describe(audit: Audit) -> str:
    """Where the audit's plan came from, as readers are told."""
    return f"{audit.plan_note} {EDITED}" if audit.plan_edited else audit.plan_note


def _kept(audit: Audit) -> Choice | None:
    pinned = Journey.objects.filter(repository=audit.repository).first()
    if audit.plan_edited and not (pinned and pinned.plan == audit.plan):
        return Choice(Plan.model_validate(audit.plan), audit.plan_note, edited=True)
    if pinned:
        note = PINNED.format(pinned.commit[:12])
        return Choice(Plan.model_validate(pinned.plan), note, pinned.edited)
    return None
