"""Checking quotes against an artifact: a tree of files, and sources by id."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from scoring.findings.evidence import Evidence, Passage, Rejection
from scoring.findings.locators import Locator, composed, locate, parse_locator
from scoring.findings.nearby import found_at, from_document
from scoring.findings.normalise import normalise
from scoring.findings.searchable import Searchable, Span
from scoring.findings.sweep import Sweep, sweep
from scoring.findings.tree import MAX_TEXT_BYTES, Tree

LINE_TOLERANCE = 10
MAX_QUOTE_LENGTH = 20_000
PASTED = "pasted-text"

Outcome = Evidence | Rejection


@dataclass(frozen=True)
class Citation:
    """A quote and where it is said to be. The locator may be empty."""

    locator: str
    quote: str


def verify_quotes(
    citations: Sequence[Citation],
    tree: Tree,
    sources: Mapping[str, str] | None = None,
    *,
    strict_lines: bool = False,
) -> list[Outcome]:
    """The outcome of each citation. The tree is swept once, and only if some quote is not found."""
    artifact = Artifact(tree, sources or {})
    outcomes = artifact.check(citations, strict_lines=strict_lines)
    lost = [c.quote for c, o in zip(citations, outcomes, strict=True) if isinstance(o, Rejection)]
    return artifact.redirect(citations, outcomes, sweep(tree, lost)) if lost else outcomes


def verify_in_text(quote: str, text: str) -> Outcome:
    """Check a quote against pasted text, which the outcome names as the source `PASTED`."""
    place = Locator(PASTED, is_source=True)
    return _Opened.of(place, text, text.encode()).check(quote, None, strict_lines=False)


@dataclass(frozen=True)
class Artifact:
    """Verifies quotes with `check` and then `redirect`, so that a caller can reuse the sweep."""

    tree: Tree
    sources: Mapping[str, str]

    def check(self, citations: Sequence[Citation], *, strict_lines: bool) -> list[Outcome]:
        """Look for each quote where it is said to be, opening each file once."""
        located = [locate(citation.locator, self.tree) for citation in citations]
        places = [(place.name, place.is_source, path or "") for place, path in located]
        outcomes: dict[int, Outcome] = {}
        by_place = sorted(range(len(places)), key=places.__getitem__)
        for (name, is_source, path), indexes in groupby(by_place, key=places.__getitem__):
            opened = self._open_source(name) if is_source else self._open_file(name, path)
            for index in indexes:
                quote = citations[index].quote
                lines = located[index][0].lines
                outcomes[index] = (
                    opened
                    if isinstance(opened, Rejection)
                    else opened.check(quote, lines, strict_lines=strict_lines)
                )
        return [outcomes[index] for index in range(len(citations))]

    def redirect(
        self, citations: Sequence[Citation], outcomes: Sequence[Outcome], swept: Sweep
    ) -> list[Outcome]:
        """Point each rejection at a file or source that does hold its quote, if one does."""
        return [
            self._redirect(citation, outcome, swept) if isinstance(outcome, Rejection) else outcome
            for citation, outcome in zip(citations, outcomes, strict=True)
        ]

    def _redirect(self, citation: Citation, rejection: Rejection, swept: Sweep) -> Rejection:
        quote = citation.quote
        offered = rejection.suggestion
        if _fault(quote) or (offered and normalise(offered.span.text) == normalise(quote)):
            return rejection
        holders = [Passage(found.path, False, found.span) for found in swept.occurrences[quote]]
        holders += [
            Passage(name, True, span)
            for name, searchable in self._source_searchables.items()
            if (span := next(searchable.find(quote), None))
        ]
        if not holders:
            return rejection
        # A wrong folder or letter case is the usual slip, so a file of the same name comes first.
        meant = _file_name(parse_locator(citation.locator).name)
        holder = min(holders, key=lambda at: (_file_name(at.name) != meant, at.name.count("/")))
        hint, suggestion = found_at(holder)
        return replace(rejection, hint=hint, suggestion=suggestion)

    @cached_property
    def _source_searchables(self) -> dict[str, Searchable]:
        return {name: Searchable(text) for name, text in sorted(self.sources.items())}

    def _open_source(self, name: str) -> "_Opened | Rejection":
        if (text := self.sources.get(name)) is not None:
            return _Opened.of(Locator(name, is_source=True), text, text.encode())
        known = ", ".join(sorted(self.sources)[:10])
        hint = f"registered sources include {known}" if known else "register its text as a source"
        return Rejection("unverifiable_evidence", f"no source has the id {name!r}", hint)

    def _open_file(self, name: str, path: str) -> "_Opened | Rejection":
        if not path:
            if name in self.sources:
                return self._open_source(name)
            detail = f"{name} is not a file of the tree" if name else "no file is named"
            hint = "no file holds the quote; a path starts at the root, in its exact letter case"
            return Rejection("unverified_evidence", detail, hint)
        text = self.tree.text(path)
        if text is None:
            detail = f"{path} is binary, or larger than {MAX_TEXT_BYTES // 10**6} MB"
            return Rejection("unverified_evidence", detail, "quote a text file")
        return _Opened.of(Locator(path), text, self.tree.read(path) or b"")


@dataclass(frozen=True)
class _Opened:
    place: Locator
    searchable: Searchable
    sha256: str

    @classmethod
    def of(cls, place: Locator, text: str, data: bytes) -> "_Opened":
        return cls(place, Searchable(text), hashlib.sha256(data).hexdigest())

    def check(self, quote: str, lines: tuple[int, int] | None, *, strict_lines: bool) -> Outcome:
        if fault := _fault(quote):
            return Rejection("unverified_evidence", fault, "quote a sentence or a few lines")
        span = _nearest(self.searchable.find(quote), lines)
        if span is None:
            hint = from_document(self.searchable, quote, self.place)
            return Rejection("unverified_evidence", f"the quote is not in {self.place.name}", *hint)
        passage = Passage(self.place.name, self.place.is_source, span)
        if lines is None or _distance(span, lines) <= LINE_TOLERANCE:
            return Evidence("verified", passage, self.sha256)
        if strict_lines:
            detail = f"the quote is more than {LINE_TOLERANCE} lines from the stated ones"
            return Rejection("unverified_evidence", detail, *found_at(passage))
        return Evidence("verified_wrong_line", passage, self.sha256)


def _fault(quote: str) -> str | None:
    if len(quote) > MAX_QUOTE_LENGTH:
        return f"the quote is longer than {MAX_QUOTE_LENGTH:,} characters"
    return None if normalise(quote) else "the quote is blank"


def _nearest(spans: Iterable[Span], lines: tuple[int, int] | None) -> Span | None:
    """The occurrence meant by the stated lines, or the first if none are stated."""
    before = None
    for span in spans:
        if lines is None:
            return span
        if span.first_line >= lines[0]:
            closer = before is not None and _distance(before, lines) < _distance(span, lines)
            return before if closer else span
        before = span
    return before


def _distance(span: Span, lines: tuple[int, int]) -> int:
    return max(lines[0] - span.last_line, span.first_line - lines[1], 0)


def _file_name(path: str) -> str:
    return composed(path).rpartition("/")[2].casefold()
