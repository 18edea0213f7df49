"""Masking what a tool printed of a redacted finding, since editors cannot reword that."""

from dataclasses import dataclass, replace
from typing import Any

from reviews.evidence.leaks import SecretFinder, Span, masked
from reviews.tool_reviews.content import Json, ReviewContent, origins
from reviews.tool_reviews.content.quotes.places import spans_naming
from scoring.findings.locators import Locator

WITHHELD = "[withheld]"


@dataclass(frozen=True)
class Mask:
    finder: SecretFinder
    places: list[Locator]

    def over_run(self, lab: Json) -> Json:
        """A lab's record with its report masked."""
        if not (self.finder.secrets or self.places):
            return lab
        return lab | {"report": self._value(lab["report"])}

    def over_measurements(self, content: ReviewContent) -> ReviewContent:
        """The content with the lab's own sentences masked, as they are in its report."""

        def revise(section: str, each: origins.Taken) -> origins.Taken:
            return replace(each, value=self._value(each.value)) if each.from_the_lab else each

        return origins.revised(content, revise)

    def _value(self, value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: self._value(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self._value(item, key) for item in value]
        # A report's other keys hold Rocky's own codes, which it must be able to read again.
        if not isinstance(value, str) or key in _CODES:
            return value
        spans = self.finder.spans_in(value) + spans_naming(self.places, value)
        if key == "output":
            spans = [_whole_lines(span, value) for span in spans]
        text = masked(value, spans, WITHHELD)
        # A line of code may be spelt with other spacing or quotation marks, and have no span.
        return WITHHELD if self.finder.found_in(text) else text


_CODES = frozenset(
    {
        "id",
        "step",
        "role",
        "kind",
        "outcome",
        "reason",
        "ruling",
        "side",
        "recording",
        "claim",
        "better",
    }
)


def _whole_lines(span: Span, text: str) -> Span:
    """Widen a span to whole lines, whose rest may say where a secret is or what it opens."""
    end = text.find("\n", span[1])
    return text.rfind("\n", 0, span[0]) + 1, len(text) if end < 0 else end
