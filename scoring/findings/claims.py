"""Sentences in which a project says something about itself that could be checked.

The rules are plain word lists, mostly English. They only suggest: a person or a model decides.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePosixPath
from typing import Any

from scoring.findings.claim_files import is_main_readme, prose_paths, user_texts
from scoring.findings.claim_kinds import could_be_claim, defines, kinds_of, worth
from scoring.findings.evidence import Passage
from scoring.findings.likeness import Wording
from scoring.findings.normalise import normalise
from scoring.findings.prose import sentences
from scoring.findings.searchable import Searchable
from scoring.findings.tree import Tree

MAX_PROSE_LENGTH = 1_000_000
DOCS_SHARE = 0.5
# Each further claim of a kind counts for less, so that a long table of options leaves room.
REPEAT_SHARE = 0.96
PITCH_SENTENCES = 10


@dataclass(frozen=True)
class SuggestedClaim:
    """`passage.span.text` is a quote that verifies at `passage.locator`; `plain` has no markup."""

    passage: Passage
    plain: str


def suggest_claims(tree: Tree, *, limit: int = 50) -> list[SuggestedClaim]:
    """The claims most worth testing, the best first. A higher `limit` only adds to the end."""
    return list(islice(_distinct(_ranked(tree)), limit))


def uncovered(
    suggestions: Sequence[SuggestedClaim], claims: Sequence[Mapping[str, Any]]
) -> list[SuggestedClaim]:
    """The suggestions, in order, that no claim's `quote` or `text` covers.

    A claim's `path` makes no difference: a promise repeated in another file is the same promise.
    """
    quotes = {_bare(claim.get("quote") or "") for claim in claims}
    # A quote of one word, such as the tool's name, would cover half of the README.
    phrases = [quote for quote in quotes if len(Wording.of(quote).words) > 1]
    wordings = [Wording.of(claim.get("text") or "") for claim in claims]
    wordings += [Wording.of(claim.get("quote") or "") for claim in claims]

    def is_covered(suggestion: SuggestedClaim) -> bool:
        for form in {_bare(suggestion.passage.span.text), _bare(suggestion.plain)}:
            if any(form in quote for quote in quotes) or any(phrase in form for phrase in phrases):
                return True
        return any(map(Wording.of(suggestion.plain).is_like, wordings))

    return [suggestion for suggestion in suggestions if not is_covered(suggestion)]


def all_claims(tree: Tree) -> Iterator[SuggestedClaim]:
    """Every claim, a file at a time in the order of `prose_paths`."""
    seen = set()
    for path in prose_paths(tree):
        for claim in claims_in(path, tree.text(path) or ""):
            if (key := normalise(claim.plain).casefold()) not in seen:
                seen.add(key)
                yield claim


def claims_in(path: str, text: str) -> Iterator[SuggestedClaim]:
    """The claims of one file, in order."""
    return (claim for claim, _ in _with_kinds(path, text))


def _with_kinds(path: str, text: str) -> Iterator[tuple[SuggestedClaim, list[str]]]:
    if len(text) > MAX_PROSE_LENGTH:
        return
    searchable = Searchable(text)
    rst = PurePosixPath(path.lower()).suffix in {".rst", ".txt", ""}
    # A README opens by saying what the project is, which is a claim in any words or language.
    opening = undefined = is_main_readme(path)
    for number, sentence in enumerate(filter(could_be_claim, sentences(text, rst=rst))):
        is_definition = undefined and number < PITCH_SENTENCES and defines(sentence)
        kinds = kinds_of(sentence, is_pitch=opening or is_definition)
        if kinds and any(searchable.find(sentence.span.text)):
            opening = False
            undefined = undefined and not is_definition
            yield SuggestedClaim(Passage(path, False, sentence.span), sentence.plain), kinds


def _ranked(tree: Tree) -> list[SuggestedClaim]:
    found: dict[str, tuple[float, tuple[str, float], SuggestedClaim]] = {}
    for path, text in user_texts(tree):
        share = 1 if is_main_readme(path) else DOCS_SHARE
        for claim, kinds in _with_kinds(path, text):
            entry = share * worth(claim.plain, kinds), (kinds[0], share), claim
            found.setdefault(_bare(claim.plain), entry)
    earlier: Counter[tuple[str, float]] = Counter()
    scores = {}
    for score, group, claim in sorted(found.values(), key=lambda entry: -entry[0]):
        scores[claim] = score * REPEAT_SHARE ** earlier[group]
        earlier[group] += 1
    return sorted(scores, key=lambda claim: -scores[claim])


def _distinct(claims: list[SuggestedClaim]) -> Iterator[SuggestedClaim]:
    kept: list[Wording] = []
    for claim in claims:
        wording = Wording.of(claim.plain)
        if not any(map(wording.is_like, kept)):
            kept.append(wording)
            yield claim


def _bare(text: str) -> str:
    return normalise(re.sub(r"[*`]", "", text)).casefold()
