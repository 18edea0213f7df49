"""The parts of a review that concern its evidence: its pin, findings, files and reply."""

from typing import Annotated, Any, Literal, get_args

from pydantic import Field, StrictBool, StringConstraints

from reviews.evidence.snapshots import Subject
from scoring.findings.payload import MAX_FILES_READ, Confidence, Target
from scoring.findings.verify import MAX_QUOTE_LENGTH
from scoring.findings.weights import FindingType, TargetKind
from scoring.formats.schema import Format, Lower, Number
from scoring.scorecard import fields as f
from scoring.scorecard.ledger import Claim

Hash = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
Passage = Annotated[str, StringConstraints(max_length=MAX_QUOTE_LENGTH)]
Short = Annotated[str, StringConstraints(max_length=2_000)]
FileFormat = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9-]{0,19}$")]

Mended = Annotated[f.Name, Field(description="The fields that an editor changed since its import")]
REPLY_STATUSES = {
    "upheld": "Upheld: the review stands",
    "corrected": "Corrected: we changed the review",
    "disputed": "Disputed: we still disagree",
}
FINDING_TYPES = {key: key.replace("_", " ").capitalize() for key in get_args(FindingType)}


class Pin(Subject):
    """The files that a review is of. `archive`, `diff`, `history` and `whole` name stored files."""

    sha256: Hash = Field(description="Of every path, mode and content")
    archive: Hash
    files: f.Count
    size: f.Count
    taken: f.Day
    ref: f.Name | None = None
    commit: f.Name | None = None
    base: f.Name | None = None
    merge_base: f.Name | None = None
    diff: Hash | None = None
    history: Hash | None = Field(None, description="The git folder that the lab runs it with")
    whole: Hash | None = Field(None, description="The tree that the lab runs it in, if it is more")
    submodules: tuple[f.Line, ...] | None = Field(None, description="Those that `whole` holds")


class DraftClaim(Claim):
    pasted: f.Prose = Field("", description="The text of a claim made elsewhere. It stays private")
    identity: f.Label = Field("", description="Recognises it when its sheet is imported again")
    mended: Mended = ""


class DraftFinding(Format):
    """A finding in any state. Only one that is whole, accepted and verified counts."""

    id: f.Key
    type: Lower[FindingType] | None = None
    title: Short = ""
    path: Short = ""
    quote: Passage = ""
    target: Lower[Target] | None = None
    claim: Passage = ""
    cluster: Short = ""
    confidence: Confidence | None = None

    origin: f.Name = Field("", description="Where it came from, in words for readers")
    identity: f.Label = Field("", description="Recognises it when its file is imported again")
    source: Hash | None = None
    malformed: f.Line = Field("", description="What was wrong with it in its file")
    unaccepted: StrictBool = False
    dismissed: f.Line = Field("", description="Why an editor set it aside")
    redacted: StrictBool = False
    mended: Mended = ""

    @property
    def lacks(self) -> list[str]:
        return [key for key in ("type", "title", "path", "quote") if not self._has(key)]

    @property
    def in_play(self) -> bool:
        return not (self.dismissed.strip() or self.unaccepted or self.malformed or self.lacks)

    def _has(self, key: str) -> bool:
        return bool((getattr(self, key) or "").strip())


class Hidden(Format):
    """Lines that took the place of a redacted finding's, and any of their text that is secret."""

    path: Short = ""
    quote: Passage = ""


class Scope(Format):
    """What kind of thing the findings are about, and what was read to find them."""

    kind: Lower[TargetKind] = "repo"
    files_read: Annotated[tuple[f.Line, ...], Field(max_length=MAX_FILES_READ)] | None = None


class Attachment(Format):
    id: f.Key
    name: f.Name
    sha256: Hash
    size: f.Count
    format: FileFormat = Field(description="An import format, `sources`, `image` or `other`")
    caption: f.Line = ""
    public: StrictBool = False


class LabRecord(Subject):
    """The run that the lab's measurements came from. Only the lab writes or reads its parts."""

    run: f.Count
    snapshot: Hash
    commit: f.Name | None = None
    taken: f.Day
    recipe: dict[str, Any]
    report: dict[str, Any]
    earlier: dict[str, str] | None = None


class Maintainer(Format):
    told: f.Day | None = None
    replied: f.Day | None = None
    reply: f.Prose = ""


class Reply(Format):
    """A maker's answer to a claim or a finding, with the site's own reply."""

    id: f.Key
    about: Literal["claim", "finding"]
    key: f.Key
    by: f.Name
    answered: f.Day
    answer: f.Line
    status: Lower[Literal["upheld", "corrected", "disputed"]]
    reply: f.Written
    wording: Passage = Field("", description="What it answered, if readers never saw those words")
    answered_in: Hash | None = Field(None, description="The revision that has them, if they did")


class OpenSsf(Format):
    """An OpenSSF Scorecard, as context. An inconclusive check has no score, and is named apart."""

    score: Number | None = None
    checks: dict[f.Name, Number] = {}
    inconclusive: tuple[f.Name, ...] = ()
    commit: f.Name | None = None
    source: Hash | None = None
