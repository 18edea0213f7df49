"""The formats of quotes and findings in a frozen revision."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

from pydantic import Field, StrictBool, model_validator

from reviews.tool_reviews.content import Json
from scoring.findings.depth import DepthStatus
from scoring.findings.weights import FindingType, TargetKind
from scoring.formats.schema import Format, Number, invalid
from scoring.scorecard.fields import Count


class Place(Format):
    """Where a quote was found: in a file of the snapshot, or in a source."""

    path: str | None = None
    source: str | None = None
    first_line: Count | None = None
    last_line: Count | None = None
    text: str = ""
    sha256: str | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.text or getattr(self, "redacted", False)):
            raise invalid("text: is missing")
        if (self.first_line is None) != (self.last_line is None):
            raise invalid("first_line and last_line go together")
        return self


class ContextLine(Format):
    line: Count
    text: str | None = None


class PublishedFinding(Place):
    id: str
    type: FindingType
    title: str
    state: Literal["kept", "merged", "unchecked"]
    origin: str | None = None
    claim: str | None = None
    cluster: str | None = None
    confidence: Number | None = None
    points: Count | None = None
    merged_into: str | None = None
    files_affected: Count | None = None
    files: tuple[str, ...] | None = None
    context: tuple[ContextLine, ...] = ()
    redacted: StrictBool = False


class Depth(Format):
    status: DepthStatus
    missing_files: tuple[str, ...]
    unfinished: StrictBool


class PublishedFindings(Format):
    """With nothing to check the quotes against, it has only a kind and unchecked findings."""

    kind: TargetKind
    findings: tuple[PublishedFinding, ...]
    total: Count | None = None
    points: dict[FindingType, Count] | None = None
    weights: Count | None = None
    matching: Count = Field(1, description="The version of the rules that found the quotes")
    depth: Depth | None = None
    tree_files: Count | None = None
    files_read: tuple[str, ...] | None = None
    files_withheld: Count | None = None

    @model_validator(mode="after")
    def _merges_into_causes(self) -> Self:
        causes = {None, *(finding.id for finding in self.findings if not finding.merged_into)}
        for finding in self.findings:
            if finding.merged_into not in causes:
                raise invalid(f"finding {finding.id} is merged into one that is not kept")
        return self


def without_surroundings(finding: Json) -> Json:
    """A published finding with only the lines that it quotes.

    Where anything is redacted, every finding is shown so. A gap among the lines around one, or an
    excerpt shorter than the others, would say where the redacted lines are.
    """
    if "context" not in finding:
        return finding
    quoted = range(finding["first_line"], finding["last_line"] + 1)
    return finding | {"context": [line for line in finding["context"] if line["line"] in quoted]}


def marks_a_hidden_line(findings: Iterable[Mapping[str, Any]]) -> bool:
    """Whether an excerpt has a gap where a redacted line was, as some stored revisions do."""
    return any("text" not in line for each in findings for line in each.get("context", []))
