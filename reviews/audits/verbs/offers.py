"""Carrying what an audit observed into a review, one confirmed measurement at a time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import F, Q

from reviews.audits.engine import offers as engine
from reviews.audits.engine.outcome import Outcome
from reviews.audits.verbs.starting import pin_of
from reviews.models import Audit, AuditRun, Role, User
from reviews.publishing.content.outline import Change
from reviews.publishing.errors import Clash, Conflict, Refused
from reviews.publishing.verbs.common import require
from reviews.tool_reviews.content import Json, ReviewContent, origins, paths
from reviews.tool_reviews.content.origins import Origin, Taken
from reviews.tool_reviews.imports.matching import digest
from reviews.tool_reviews.verbs.editing import save_content
from reviews.tool_reviews.verbs.working_copy import WorkingReview

MAX_COMMANDS_LENGTH = 10_000


@dataclass(frozen=True)
class Offer:
    """`observed` is what the audit saw, and `change` is the edit that would record it.

    `ran` holds the commands behind it. `drops` are the notes of an earlier audit that it removes.
    """

    key: str
    observed: Any
    change: Change
    ran: str = ""
    drops: Sequence[str] = ()
    busy: str | None = None
    is_outweighed: bool = False
    """Whether the audit found nothing, where the review lists faults that were found otherwise."""

    @property
    def changes_nothing(self) -> bool:
        return bool(self.change.was == self.change.value)

    @property
    def taken(self) -> bool:
        return self.changes_nothing and not self.is_outweighed


def audit_of(review_id: int, content: ReviewContent) -> Audit | None:
    """The last audit to run on the review's commit, or else one that was started on it."""
    if not (pin := pin_of(content)):
        return None
    matches = Q(subject_id=review_id, ref=pin)
    if re.fullmatch(r"[0-9a-f]{7,64}", pin):
        matches |= Q(commit__startswith=pin)
    audits = Audit.objects.filter(matches, private=False).select_related("run")
    return audits.order_by(F("run_id").desc(nulls_last=True), "-pk").first()


def offers(audit: Audit, content: ReviewContent) -> Iterator[Offer]:
    """What an audit offers a review. Only the runs replace what an editor recorded."""
    if not audit.run:
        return
    offering = _Offering(audit.run, content)
    yield from offering.install()
    yield from offering.docs()
    yield from offering.runs()
    yield from offering.hosts()
    yield from offering.hosts_not_seen_again()


class _Offering:
    """What one run of an audit would do to each section of a review."""

    def __init__(self, run: AuditRun, content: ReviewContent) -> None:
        self.run = run
        self.content = content
        self.outcome = Outcome.model_validate(run.outcome)
        self.seen = engine.offer_measurements(self.outcome)
        self.findings = self.seen.get("safety", {}).get("findings", [])

    def install(self) -> Iterator[Offer]:
        if not (observed := self.seen.get("install")):
            return
        typed: Json = {}
        for old in origins.split(self.content, "install"):
            typed = dict(old.value)
            if old.from_an_audit:
                for key in origins.audited(old.value):
                    del typed[key]
        ran = _joined(engine.install_commands(self.outcome))
        install = Taken("rest", typed | observed, self._origin(ran))
        yield Offer("install", observed, self._change("install", [install]), ran)

    def docs(self) -> Iterator[Offer]:
        """Offer the audit's failed commands in place of those of any earlier audit."""
        if not (observed := self.seen.get("docs")):
            return
        wrong = observed["wrong_instructions"]
        rows = [each for each in origins.split(self.content, "docs") if each.part == "row"]
        gone = _not_seen_again(rows, wrong)
        rows = [row for row in rows if row not in gone]
        for line in wrong:
            rows = self._with_row(rows, {"note": line})
        ran = ""
        if not rows:
            ran = _joined(engine.readme_commands(self.outcome))
        clean = Taken("rest", {"wrong_instructions": []}, self._origin(ran))
        yield Offer(
            "docs",
            observed,
            self._change("docs", rows or [clean]),
            ran,
            drops=[row.value["note"] for row in gone],
            is_outweighed=bool(rows) and not wrong,
        )

    def runs(self) -> Iterator[Offer]:
        if not (observed := self.seen.get("runs")):
            return
        ran = _joined([engine.repeated_command(self.outcome) or ""])
        change = self._change("runs", [Taken("row", run, self._origin(ran)) for run in observed])
        yield Offer("runs", observed, change, ran, busy=self.outcome.busy)

    def hosts(self) -> Iterator[Offer]:
        commands = engine.commands_asking_for_hosts(self.outcome)
        # The rest of the section says "checked, and found nothing", which a finding ends.
        parts = [each for each in origins.split(self.content, "safety") if each.part != "rest"]
        for finding in self.findings:
            ran = _joined(commands.get(finding["note"], []))
            change = self._change("safety", self._with_row(parts, finding, ran))
            yield Offer(finding["note"], finding, change, ran)

    def hosts_not_seen_again(self) -> Iterator[Offer]:
        """Offer to remove each. With none left Safety is unmeasured: a quiet log proves nothing."""
        if not engine.ran_the_users_journey(self.outcome):
            return
        parts = origins.split(self.content, "safety")
        for row in _not_seen_again(parts, [finding["note"] for finding in self.findings]):
            change = self._change("safety", [each for each in parts if each is not row])
            yield Offer(f"gone:{_id_of(row)}", None, change, drops=[row.value["note"]])

    def _with_row(self, parts: list[Taken], row: Json, ran: str = "") -> list[Taken]:
        """Add a row of this run. If the review has it already, this run becomes its origin."""
        origin = self._origin(ran)
        origin["origin"] += f":{digest(row['note'])}"
        for index, each in enumerate(parts):
            if each.from_an_audit:
                is_the_row = _id_of(each) == digest(row["note"])
            else:
                # A results file brings an audit's rows without their ids.
                is_the_row = "origin" not in each.origin and each.value.get("note") == row["note"]
            if is_the_row:
                return [*parts[:index], each.of(origin), *parts[index + 1 :]]
        rows = [each for each in parts if each.part == "row"]
        others = [each for each in parts if each.part != "row"]
        return [*rows, Taken("row", row, origin), *others]

    def _origin(self, ran: str) -> Origin:
        origin = {"origin": f"audit:{self.run.pk}", "commit": self.run.commit}
        if ran:
            origin["ran"] = ran
        return origin

    def _change(self, name: str, parts: list[Taken]) -> Change:
        after = self.content
        if parts != origins.split(self.content, name):
            after = origins.with_section(self.content, name, parts)
        return Change(name, self.content.get(name), after.get(name))


def _not_seen_again(parts: list[Taken], notes: list[str]) -> list[Taken]:
    """The rows that an audit brought, and that are not among what this one noted."""
    ids = {digest(note) for note in notes}
    rows = [each for each in parts if each.part == "row" and each.from_an_audit]
    return [row for row in rows if _id_of(row) not in ids]


def _id_of(row: Taken) -> str:
    """The end of `audit:RUN:ID`, which is the same in every run that sees the same thing."""
    return row.origin["origin"].rpartition(":")[2]


def _joined(commands: list[str]) -> str:
    text = "\n".join(commands)
    if len(text) > MAX_COMMANDS_LENGTH:
        return text[: MAX_COMMANDS_LENGTH - 1] + "…"
    return text


def confirm_offer(
    *, review_id: int, run_id: int, key: str, was: Any, actor: User, now: datetime
) -> None:
    """Record one offer of the run that the editor saw, in place of the value that they saw."""
    require(actor, Role.EDITOR)
    with WorkingReview.locked(review_id) as copy:
        audit = audit_of(review_id, copy.content)
        standing = offers(audit, copy.content) if audit and audit.run_id == run_id else ()
        if not (offer := next((offer for offer in standing if offer.key == key), None)):
            raise Refused("The audit or the review’s commit has changed. Load the page again.")
        change = offer.change
        # The other offers replace nothing that a person recorded.
        if (
            key in ("install", "runs")
            and not offer.taken
            and origins.as_typed(was) != origins.as_typed(change.was)
        ):
            raise Clash([Conflict(change.path, change.was, change.value)], paths.OUTLINE)
        content = paths.put(copy.content, change.path, change.value)
        save_content(
            copy, content, "confirmed an audit’s measurement", paths.label(change.path), actor, now
        )
