"""What to tell someone whose quote was not where they said."""

from scoring.findings.evidence import Passage
from scoring.findings.locators import Locator
from scoring.findings.nearby import closest, stitched_from
from scoring.findings.searchable import Searchable

MIN_SIMILARITY = 0.5
MAX_SHOWN = 200

Hint = tuple[str, Passage | None]


def found_at(passage: Passage) -> Hint:
    return f"the quote is at {passage.locator}", passage


def from_document(document: Searchable, quote: str, place: Locator) -> Hint:
    """The best that the named text itself has to offer."""
    if span := stitched_from(document, quote):
        passage = Passage(place.name, place.is_source, span)
        return f"the quote looks stitched from separate passages; see {_show(passage)}", passage
    likeness = closest(document, quote)
    if likeness is None or likeness.similarity < MIN_SIMILARITY:
        return "nothing there resembles it; copy the quote from the text itself", None
    passage = Passage(place.name, place.is_source, likeness.span)
    return f"the closest real text is on {_show(passage)}", passage


def _show(passage: Passage) -> str:
    text = " ".join(passage.span.text.split())
    shown = text if len(text) <= MAX_SHOWN else f"{text[:MAX_SHOWN]}…"
    return f"line {passage.span.first_line}: “{shown}”"
