"""A review as plain data, with no Django, so that scoring or verifying one needs no database.

Here is its JSON as mypy sees it. Any key may be absent, since a draft may be unfinished.
`draft.Draft` and `revision.FrozenReview` validate the same keys, and a test keeps them in step.
"""

from decimal import Decimal
from typing import Any, TypedDict

from reviews.publishing.content.frozen import Noted

Json = dict[str, Any]
"""An object that Rocky passes on to a page or a file, and validates or compares only whole."""

# Keys that Rocky keeps for the desk alone. No revision and no tree holds them.
BOOKKEEPING = ("retired", "hides", "set_aside")


class Measured(TypedDict, total=False):
    source: str
    commit: str
    origin: str
    ran: str


class CheckData(Measured, total=False):
    claim: str
    kind: str
    outcome: str
    observed: str


class RunData(Measured, total=False):
    passed: bool
    value: Decimal | int


class ResultsData(TypedDict, total=False):
    slug: str
    title: str
    description: str
    licence: str
    category: str
    repo: str
    commit: str
    tags: list[str]
    keywords: list[str]
    tested_with: dict[str, str]
    claim_checks: list[CheckData]
    runs: list[RunData]
    performance: Json
    install: Json
    docs: Json
    safety: Json
    ab: Json


class VerdictsData(TypedDict, total=False):
    verdict: str
    why: str
    usefulness: str
    summary: str
    body: str
    disclosure: str
    byline: str
    provenance_notes: str
    v2: dict[str, dict[str, str]]


class Quoting(TypedDict, total=False):
    id: str
    path: str
    quote: str
    identity: str
    mended: str


class ClaimData(Quoting, total=False):
    text: str
    headline: bool
    url: str
    seen: str
    pasted: str


class Described(TypedDict, total=False):
    """What is said of a finding, on the desk and to readers alike."""

    type: str
    title: str
    claim: str
    cluster: str
    confidence: Decimal | int
    origin: str
    redacted: bool


class FindingData(Quoting, Described, total=False):
    target: str
    source: str
    malformed: str
    unaccepted: bool
    dismissed: str


class AttachmentData(TypedDict, total=False):
    id: str
    name: str
    sha256: str
    size: int
    format: str
    caption: str
    public: bool


class PinData(TypedDict, total=False):
    sha256: str
    archive: str
    files: int
    size: int
    taken: str
    url: str
    ref: str
    commit: str
    base: str
    merge_base: str
    diff: str


class PlaceData(TypedDict, total=False):
    path: str
    source: str
    first_line: int
    last_line: int
    text: str
    sha256: str


class PublishedFindingData(PlaceData, Described, total=False):
    id: str
    state: str
    points: int
    merged_into: str
    files_affected: int
    files: list[str]
    context: list[Json]


class ScopeData(TypedDict, total=False):
    kind: str
    files_read: list[str]


class PublishedFindingsData(ScopeData, total=False):
    findings: list[PublishedFindingData]
    total: int | None
    points: dict[str, int]
    weights: int
    matching: int
    depth: Json
    tree_files: int
    files_withheld: int


class Quotes(TypedDict, total=False):
    """What readers see of a review's quotes. The findings file calls its findings an `audit`."""

    quotes: dict[str, PlaceData]
    audit: PublishedFindingsData
    checked_elsewhere: bool


class Carried(Noted, total=False):
    """What a revision holds just as its working copy does."""

    claims: list[ClaimData]
    attachments: list[AttachmentData]
    snapshot: PinData
    provenance: Json
    openssf: Json
    lab: Json
    maintainer: dict[str, str]
    replies: list[dict[str, str]]
    example: bool
    rules: Json


class ReviewContent(ResultsData, VerdictsData, Carried, total=False):
    """A working copy."""

    findings: list[FindingData]
    audit: ScopeData
    frozen_evidence: Quotes
    retired: dict[str, int]
    hides: dict[str, list[Quoting]]
    set_aside: Json


class ReviewRevision(Carried, Quotes, total=False):
    format: int
    kind: str
    methods: dict[str, int]
    results: ResultsData
    verdicts: VerdictsData
    score: Json
    working: Json


class StoredCheck(TypedDict, total=False):
    """The result of one of `quotes.checks.CHECKS`, under the hash of its inputs."""

    key: str
    result: Json


StoredChecks = dict[str, StoredCheck]
