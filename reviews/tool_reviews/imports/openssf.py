"""What `scorecard --format=json` writes. The score is the OpenSSF's, and not Rocky's."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AfterValidator

from reviews.tool_reviews.content import ReviewContent
from reviews.tool_reviews.imports.base import Foreign, ImportFormat, Importing, Reading, from_json
from scoring.formats import InputError
from scoring.formats.schema import Number, invalid

_INCONCLUSIVE = -1


def _on_the_scale(score: Decimal) -> Decimal:
    if score != _INCONCLUSIVE and not 0 <= score <= 10:
        raise invalid("should lie between 0 and 10, or be -1 for inconclusive")
    return score


_Score = Annotated[Number, AfterValidator(_on_the_scale)]


class _Check(Foreign):
    name: str
    score: _Score


class _Repository(Foreign):
    name: str | None = None
    commit: str | None = None


class _Report(Foreign):
    date: str | None = None
    repo: _Repository = _Repository()
    score: _Score
    checks: tuple[_Check, ...]


@dataclass(frozen=True, kw_only=True)
class ScorecardReading(Reading):
    """Scores run from 0 to 10. `None` is inconclusive."""

    format: Literal["scorecard"] = "scorecard"
    score: Decimal | None
    checks: Mapping[str, Decimal | None]
    repo: str | None
    commit: str | None
    date: str | None
    warnings: tuple[str, ...]

    def commit_warning(self, reviewed: str) -> str | None:
        """A warning, unless this is about the reviewed commit, which may be abbreviated."""
        if not self.commit:
            return "The Scorecard does not say which commit it describes."
        ours, theirs = reviewed.lower(), self.commit.lower()
        if ours and (ours.startswith(theirs) or theirs.startswith(ours)):
            return None
        return f"The Scorecard describes commit {theirs[:12]}, which is not the reviewed one."

    @property
    def summary(self) -> str:
        return f"{len(self.checks)} checks, as context for the Provenance and Safe verdicts."

    def cautions(self, importing: Importing) -> list[str]:
        warning = importing.draft.commit and self.commit_warning(importing.draft.commit)
        return [warning] if warning else []

    def applied_to(self, content: ReviewContent, importing: Importing) -> ReviewContent:
        openssf = {
            "score": self.score,
            "checks": {name: score for name, score in self.checks.items() if score is not None},
            "inconclusive": [name for name, score in self.checks.items() if score is None],
            "commit": self.commit,
            "source": importing.source,
        }
        return content | {"openssf": openssf}


def is_scorecard(document: dict[str, Any]) -> bool:
    return "checks" in document and not {"scorecard", "repo", "score"}.isdisjoint(document)


def read_scorecard(document: dict[str, Any], name: str) -> ScorecardReading:
    report = _Report.read(document, name=name)
    checks: dict[str, Decimal | None] = {}
    for index, check in enumerate(report.checks):
        if check.name in checks:
            raise InputError(f"{name}: checks[{index}]: {check.name[:100]!r} appears twice")
        checks[check.name] = _conclusive(check.score)
    unknown = ", ".join(check for check, score in checks.items() if score is None)
    return ScorecardReading(
        score=_conclusive(report.score),
        checks=checks,
        repo=report.repo.name,
        commit=report.repo.commit,
        date=report.date,
        warnings=(f"Inconclusive, which is not a low score: {unknown}.",) if unknown else (),
    )


def _conclusive(score: Decimal) -> Decimal | None:
    return None if score == _INCONCLUSIVE else score


FORMAT = ImportFormat(
    "scorecard", "OpenSSF Scorecard JSON", from_json(is_scorecard, read_scorecard), tab="verdicts"
)
