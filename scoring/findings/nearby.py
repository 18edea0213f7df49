"""Real text that resembles a quote which is not there, as a hint. It verifies nothing."""

import re
from dataclasses import dataclass

from scoring.findings.evidence import Passage
from scoring.findings.locators import Locator
from scoring.findings.markup import is_markdown, widened
from scoring.findings.normalise import normalise, squeeze
from scoring.findings.searchable import Searchable, Span

# Alignment slows sharply with the needle's length, so a long quote is placed by its two ends.
PROBE_LENGTH = 64
# How far an end of the match may move to reach the edge of a word.
REACH = 30
# Pieces of a stitched quote that lie this close are offered with the text between them.
MAX_BRIDGE = 500

# Not `\b`, which would part a letter from its accent.
_PUNCTUATION = r"[!-/:-@\[-^`{-~、。，！？]"
_WORD_START = re.compile(rf"(?<!\S)\S|(?<={_PUNCTUATION})\w")
_WORD_END = re.compile(rf"\S(?!\S)|\w(?={_PUNCTUATION})|[。！？]")
_SEAM = re.compile(r"[\[(]?(?:\.\.\.|…)[\])]?|[\r\n]+|(?<=[.!?])\s+")


@dataclass(frozen=True)
class Likeness:
    """`similarity` is 1 less the edit distance over the longer length: 1.0 for the quote itself."""

    span: Span
    similarity: float


def closest(text: str | Searchable, quote: str) -> Likeness | None:
    """The span most like a quote, however unlike. None if the text or the quote is blank."""
    # Imported late: a run in which every quote verifies need not pay for it.
    from rapidfuzz.distance.Levenshtein import normalized_similarity

    document = Searchable(text) if isinstance(text, str) else text
    if exact := next(document.find(quote), None):
        return Likeness(exact, 1.0)
    wanted = normalise(quote)
    if not wanted or not document.squeezed:
        return None

    def similarity(start: int, end: int) -> float:
        return normalized_similarity(wanted, normalise(document.text[start:end]))

    def to_words(start: int, end: int) -> tuple[int, int]:
        starts = [at for at, _ in _near(_WORD_START, document.text, start) if at < end]
        start = max(starts or [start], key=lambda at: (similarity(at, end), -at))
        ends = [at for _, at in _near(_WORD_END, document.text, end) if at > start]
        return start, max(ends or [end], key=lambda at: (similarity(start, at), at))

    ranges = _align(squeeze(wanted).decode(), document.squeezed)
    best = max(
        (to_words(*document.unsqueeze(*found)) for found in ranges),
        key=lambda found: similarity(*found),
    )
    return Likeness(document.span(*best), similarity(*best))


def stitched_from(document: Searchable, quote: str) -> Span | None:
    """If a quote is real pieces joined together, the real text that best stands for it."""
    pieces = [piece for piece in _SEAM.split(quote) if normalise(piece)]
    if len(pieces) < 2:
        return None
    spans = []
    for piece in pieces:
        if (span := next(document.find(piece), None)) is None:
            return None
        spans.append(span)
    start, end = min(span.start for span in spans), max(span.end for span in spans)
    if end - start <= len(quote) + MAX_BRIDGE:
        return document.span(start, end)
    return max(spans, key=lambda span: len(span.text))


def _align(needle: str, haystack: str) -> list[tuple[int, int]]:
    """Ranges of the haystack, none empty, that may be the needle reworded."""
    size = len(needle)
    head, _ = _place(needle[:PROBE_LENGTH], haystack)
    if size <= PROBE_LENGTH:
        return [(head, min(head + size, len(haystack)))]
    _, tail = _place(needle[-PROBE_LENGTH:], haystack)
    ranges = [(head, min(head + size, len(haystack))), (max(tail - size, 0), tail)]
    return [*ranges, (head, tail)] if 0 < tail - head <= 2 * size else ranges


def _place(probe: str, haystack: str) -> tuple[int, int]:
    from rapidfuzz.fuzz import partial_ratio_alignment

    found = partial_ratio_alignment(probe, haystack)
    return (found.dest_start, found.dest_end) if found else (0, 1)


def _near(pattern: re.Pattern[str], text: str, offset: int) -> list[tuple[int, int]]:
    limit = offset + REACH
    # The pattern takes the end of the range for the end of the text, so a match there is false.
    matches = pattern.finditer(text, max(offset - REACH, 0), limit + 1)
    return [found.span() for found in matches if found.end() <= limit]


MIN_SIMILARITY = 0.5
MAX_SHOWN = 200

Hint = tuple[str, Passage | None]


def found_at(passage: Passage) -> Hint:
    return f"the quote is at {passage.locator}", passage


def from_document(document: Searchable, quote: str, place: Locator) -> Hint:
    """Suggest the passage of the cited text that best stands for a quote."""
    if span := stitched_from(document, quote):
        passage = Passage(place.name, place.is_source, span)
        return f"the quote looks stitched from separate passages; see {_show(passage)}", passage
    find = _closest_in_markdown if place.is_source or is_markdown(place.name) else closest
    likeness = find(document, quote)
    if likeness is None or likeness.similarity < MIN_SIMILARITY:
        return "nothing there resembles it; copy the quote from the text itself", None
    passage = Passage(place.name, place.is_source, likeness.span)
    return f"the closest real text is on {_show(passage)}", passage


def _closest_in_markdown(document: Searchable, quote: str) -> Likeness | None:
    """Find the closest passage in either the Markdown source or the page that it renders as."""
    rendered = document.rendered
    found = filter(None, (closest(each, quote) for each in (document, rendered)))
    if (best := max(found, key=lambda each: each.similarity, default=None)) is None:
        return None
    whole = widened(document.text, rendered.text, best.span.start, best.span.end)
    return Likeness(document.span(*whole), best.similarity)


def _show(passage: Passage) -> str:
    text = " ".join(passage.span.text.split())
    shown = text if len(text) <= MAX_SHOWN else f"{text[:MAX_SHOWN]}…"
    return f"line {passage.span.first_line}: “{shown}”"
