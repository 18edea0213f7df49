"""Whether a version that is already published shows what has since been redacted."""

from dataclasses import dataclass
from typing import Self

from reviews.evidence.leaks import SecretFinder
from reviews.evidence.snapshots import Subject
from reviews.tool_reviews.content import ReviewRevision, origins
from reviews.tool_reviews.content.quotes.places import hint_in, spans_naming
from reviews.tool_reviews.content.quotes.published import marks_a_hidden_line
from reviews.tool_reviews.content.quotes.standing import CheckedQuotes
from scoring.findings.locators import Locator, composed, parse_locator
from scoring.formats.jsontext import strings


@dataclass(frozen=True)
class Secrets:
    """All that a working copy keeps from readers: texts, findings by id, places and files."""

    finder: SecretFinder
    findings: frozenset[str]
    places: tuple[Locator, ...]
    files: frozenset[str]

    @classmethod
    def of(cls, quotes: CheckedQuotes) -> Self:
        hidden = frozenset(judged.finding.id for judged in quotes.findings if judged.hidden)
        places = tuple(quotes.hidden_places)
        return cls(quotes.redaction.finder, hidden, places, quotes.hidden_files)

    def shown_in(self, frozen: ReviewRevision) -> bool:
        report = frozen.get("audit", {})
        findings = report.get("findings", [])
        for finding in findings:
            if finding["id"] in self.findings and (
                not finding.get("redacted") or hint_in(finding["title"], self.places)
            ):
                return True
        read = {composed(parse_locator(file).name) for file in report.get("files_read", [])}
        if read & self.files or marks_a_hidden_line(findings):
            return True
        # A secret-like part of a quote may be the repository's own name or address.
        said = origins.bare(frozen)
        said["snapshot"] = said["score"]["slug"] = ""
        said["results"] |= {"slug": "", "repo": ""}
        if "lab" in said:
            said["lab"] |= dict.fromkeys(Subject.model_fields, "")
        text = "\n".join(strings(said))
        if "lab" in frozen and any(map(self.finder.spans_in, _transcripts(frozen))):
            return True
        return bool(self.finder.found_in(text) or spans_naming(self.places, text))


def _transcripts(frozen: ReviewRevision) -> list[str]:
    steps = frozen["lab"]["report"]["steps"]
    return [each.get("output", "") for step in steps for each in (step, step.get("verify", {}))]
