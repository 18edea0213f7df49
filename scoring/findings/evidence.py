"""The two outcomes of checking a quote: evidence, or a rejection."""

from dataclasses import dataclass
from typing import Any, Literal

from scoring.findings.locators import Locator
from scoring.findings.searchable import Span

Status = Literal["verified", "verified_wrong_line"]
Reason = Literal["schema_invalid", "unverified_evidence", "unverifiable_evidence"]


@dataclass(frozen=True)
class Passage:
    """A span of a file, or of the source whose id is `name`."""

    name: str
    is_source: bool
    span: Span

    @property
    def locator(self) -> str:
        """The locator under which `span.text` verifies."""
        return str(Locator(self.name, (self.span.first_line, self.span.last_line), self.is_source))

    def data(self) -> dict[str, Any]:
        return {
            "path": None if self.is_source else self.name,
            "source": self.name if self.is_source else None,
            "locator": self.locator,
            "first_line": self.span.first_line,
            "last_line": self.span.last_line,
            "start": self.span.start,
            "end": self.span.end,
            "text": self.span.text,
        }


@dataclass(frozen=True)
class Evidence:
    """Where a quote is. `sha256` is of the file's bytes, or of a source's text in UTF-8."""

    status: Status
    passage: Passage
    sha256: str

    def data(self) -> dict[str, Any]:
        return {"status": self.status, **self.passage.data(), "sha256": self.sha256}


@dataclass(frozen=True)
class Rejection:
    """`detail` says what is wrong and `hint` what to do. `suggestion` is real text to take."""

    reason: Reason
    detail: str
    hint: str
    suggestion: Passage | None = None

    def data(self) -> dict[str, Any]:
        return {
            "reason": self.reason,
            "detail": self.detail,
            "hint": self.hint,
            "suggestion": self.suggestion.data() if self.suggestion else None,
        }
