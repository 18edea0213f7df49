"""The tabs of a review's workspace, and what each shows beyond the working copy."""

from collections import Counter
from functools import lru_cache

from django.core.paginator import Paginator

from reviews.models import Job
from reviews.publishing import blobs
from reviews.publishing.desk import history
from reviews.publishing.kinds import Context, Params, Tab
from reviews.publishing.listings import lookup
from reviews.tool_reviews.content import paths
from reviews.tool_reviews.content.records import FINDING_TYPES
from reviews.tool_reviews.desk import browsing
from reviews.tool_reviews.imports.registry import FORMATS, NEVER_PUBLIC
from reviews.tool_reviews.verbs import watch
from reviews.tool_reviews.verbs.working_copy import WorkingReview
from scoring.findings.claims import SuggestedClaim, suggest_claims
from scoring.findings.normalise import normalise
from scoring.scorecard import wording

FINDINGS_PER_PAGE = 20


def details(copy: WorkingReview, params: Params) -> Context:
    last = copy.review.jobs.filter(kind="snapshot").first()
    return {
        "failed": last if last and last.state == Job.State.FAILED else None,
        "categories": sorted({*copy.weight_set.table.category_names, *lookup.categories()}),
        "watched": watch.watched_pin(copy.review),
        "watch": watch.current_watch(copy.review),
    }


def files(copy: WorkingReview, params: Params) -> Context:
    return browsing.context(copy, params) | {"types": FINDING_TYPES}


def claims(copy: WorkingReview, params: Params) -> Context:
    rows = copy.content.get("claims", [])
    checked = dict.fromkeys(check.get("claim") for check in copy.content.get("claim_checks", []))
    known = {row["id"] for row in rows}
    quoted = {normalise(row.get("quote", "")) for row in rows}
    pin = copy.draft.snapshot if copy.draft.frozen_evidence is None else None
    suggested = _suggestions(pin.archive) if pin else []
    return {
        "claims": [
            (
                row,
                copy.quotes.claims.get(row["id"]),
                paths.checks_of(copy.content, row["id"]) or None,
            )
            for row in rows
        ],
        "loose": [key for key in checked if key and key not in known],
        "suggestions": [s for s in suggested if normalise(s.passage.span.text) not in quoted],
    }


def findings(copy: WorkingReview, params: Params) -> Context:
    judged = copy.quotes.findings
    state = params.get("state", "")
    rows = {row["id"]: row for row in copy.content.get("findings", [])}
    shown = [(j, rows[j.finding.id]) for j in judged if state in ("", j.state)]
    shown.sort(key=lambda pair: pair[0].state != "rejected")
    return {
        "page": Paginator(shown, FINDINGS_PER_PAGE).get_page(params.get("page")),
        "state": state,
        "states": sorted(Counter(j.state for j in judged).items()),
        "types": FINDING_TYPES,
        "safety_kinds": wording.SAFETY_KINDS,
        "safety_notes": {finding.note for finding in copy.draft.safety_findings},
    }


def measurements(copy: WorkingReview, params: Params) -> Context:
    tasks = copy.weight_set.table.packets.get(copy.draft.category, ())
    return {"packet": [task.data() for task in tasks]}


def imports(copy: WorkingReview, params: Params) -> Context:
    return {"uploads": copy.review.uploads.all(), "never_public": NEVER_PUBLIC, "formats": FORMATS}


@lru_cache(maxsize=64)
def _suggestions(archive: str) -> list[SuggestedClaim]:
    return suggest_claims(blobs.tree(archive), limit=30)


TABS = {
    "details": Tab("Details", details, ["snapshot", "tested_with"]),
    "files": Tab("Files", files),
    "claims": Tab("Claims", claims, ["claims", "checks", "claim_checks"]),
    "findings": Tab("Findings", findings, ["findings", "audit"]),
    "measurements": Tab(
        "Measurements", measurements, ["performance", "install", "runs", "docs", "safety"]
    ),
    "ab": Tab("A/B", holds=["ab", "usefulness"]),
    "imports": Tab("Imports", imports, ["attachments"]),
    "verdicts": Tab("Verdicts", holds=["verdict", "why", "v2", "provenance_notes", "provenance"]),
    "writeup": Tab("Write-up", holds=["summary", "body", "byline", "disclosure", "maintainer"]),
    "publish": Tab("Publish", holds=["change", "rules"]),
    "history": Tab("History", history.context),
}
