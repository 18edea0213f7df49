"""What a review's redacted findings keep from readers."""

import re
from collections.abc import Iterable, Mapping, Sequence

from reviews.evidence.leaks import SHORTEST_SECRET, finder_for, keys_in
from reviews.tool_reviews.content.records import DraftFinding, Hidden
from scoring.findings.locators import composed, parse_locator
from scoring.findings.normalise import normalise
from scoring.findings.searchable import find_all, split_lines

_SECRET_LIKE = re.compile(
    r"""
      (?<![=!]) [=:] [ \t]* ["'`] ([^\s"'`]+) ["'`]   # a literal that is assigned
    | ["'`] (?![a-z]+["'`]) ([^\s"'`]+) ["'`]   # any other literal that is no plain word
    | [=:] [ \t]* ([^\s"'`(),;]+) [ \t\r]* $    # a bare value
    | ((?=[\w+/-]*\d) (?=[\w+/-]*[^\W\d]) [\w+/-]+)   # letters mixed with digits
    """,
    re.VERBOSE | re.MULTILINE,
)


class Redaction:
    """A finding hides its text even once it is dismissed: a secret is a secret either way."""

    def __init__(
        self, findings: Iterable[DraftFinding], hides: Mapping[str, Sequence[Hidden]] | None = None
    ) -> None:
        """`hides` holds, by finding, what has taken the place of its lines in later commits."""
        self._redacted = [finding for finding in findings if finding.redacted]
        self._later = [each for f in self._redacted for each in (hides or {}).get(f.id, ())]
        found = frozenset(secret for _, quote in self.inputs for secret in secrets_in(quote))
        self.finder = finder_for(found)
        self.secrets = self.finder.secrets

    @property
    def inputs(self) -> list[list[str]]:
        hidden: list[DraftFinding | Hidden] = [*self._redacted, *self._later]
        return [[each.path, each.quote] for each in hidden]

    @property
    def files(self) -> set[str]:
        """The names of the files that hold what is redacted."""
        return {parse_locator(path).name for path, _ in self.inputs} - {""}

    def repeated_in(self, text: str) -> str | None:
        """The redacted quote, or the secret-like part of one, that a text holds."""
        return self.finder.first_in(text)

    def hidden_lines(self, name: str, text: str) -> set[int]:
        """The lines of one file that no page may show, wherever the finding itself was."""
        hidden: set[int] = set()
        for finding in self._redacted:
            pairs = {(text, finding.quote), (unsigned(text), unsigned(finding.quote))}
            spans = [span for pair in pairs if normalise(pair[1]) for span in find_all(*pair)]
            for span in spans:
                hidden.update(range(span.first_line, span.last_line + 1))
            stated = parse_locator(finding.path)
            if not spans and composed(stated.name) == composed(name) and stated.lines:
                hidden.update(range(stated.lines[0], min(stated.lines[1], len(text)) + 1))
        for place in (parse_locator(each.path) for each in self._later):
            if place.name == name and place.lines:
                hidden.update(range(place.lines[0], min(place.lines[1], len(text)) + 1))
        if self.repeated_in(text):
            lines = enumerate(split_lines(text), start=1)
            hidden.update(number for number, line in lines if self.repeated_in(line))
        return hidden


def shape(line: str) -> str:
    """A line without its secret-like parts, or nothing if it has none, or little besides."""
    rest, found = _SECRET_LIKE.subn("", line)
    return normalise(rest) if found and sum(map(str.isalpha, rest)) >= 3 else ""


def unsigned(text: str) -> str:
    """Without the signs that a diff starts its lines with, so that it reads as the file does."""
    return re.sub(r"(?m)^[+-]", " ", text)


def secrets_in(quote: str) -> list[str]:
    """The parts of a redacted quote that are to be recognised elsewhere."""
    found = [part for match in _SECRET_LIKE.findall(quote) for part in match if part]
    # A literal such as "Bearer abc123" or "key=abc123" hides a shorter secret inside it.
    inner = [word for part in found for word in re.split(r"[=:@]", part) if re.search(r"\d", word)]
    parts = (quote, *split_lines(unsigned(quote)), *found, *inner, *keys_in(quote))
    return [secret for secret in map(normalise, parts) if len(secret) >= SHORTEST_SECRET]
