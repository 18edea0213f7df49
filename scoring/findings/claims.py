"""Sentences in which a project says something about itself that could be checked.

The rules are plain word lists, mostly English. They only suggest: a person or a model decides.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePosixPath

from scoring.findings.evidence import Passage
from scoring.findings.normalise import normalise
from scoring.findings.prose import Sentence, sentences
from scoring.findings.searchable import Searchable
from scoring.findings.sweep import own_paths
from scoring.findings.tree import Tree

MAX_PROSE_LENGTH = 1_000_000
# The least is in bytes, because a Han character says as much as three letters.
MIN_BYTES = 15
MAX_LENGTH = 320

_FLAGS = re.VERBOSE | re.IGNORECASE
_MARKUP_SUFFIXES = {".md", ".markdown", ".mdx", ".rst"}
_DOCS_FOLDERS = {"doc", "docs", "documentation"}

_OTHER_FILE = re.compile(
    r"""(?:^|/)(?:
        \.github/(?!readme) | (?:tests?|fixtures|testdata|vendor|third[-_]party|releases)/
      | (?:licen[cs]e|copying|notice|change(?:s|log)|history|news|release.?notes|contribut|authors
         |code.of.conduct|requirements|todo)[^/]*$
    )""",
    _FLAGS,
)
_OTHER_SECTION = re.compile(
    r"""\b(?:
        licen[cs] | copyright | contribut | sponsor | donat | funding | backers | acknowledg
      | credits | thanks | authors?\b | maintainers | conduct | change\ ?log | changes\b | history
      | release\ (?:notes|information) | citation | citing | contents | community | contact
      | getting\ help | see\ also | related | alternatives | links | roadmap | development\b
      | testimonials | (?:running|run)\ (?:the\ )?tests | reporting | enterprise | v?\d+\.\d+
    )""",
    _FLAGS,
)
_FEATURE_SECTION = re.compile(
    r"\b(?:features?|highlights|why|benefits|advantages|guarantees|goals)\b|特性|功能|特徴", _FLAGS
)
_NOT_A_CLAIM = re.compile(
    r"""
      [:?：？,]$ | ^[$>#|:!(\[] | \|.*\| | https?:// | ©
    | \b(?:licen[cs]e[ds]?|copyright|warrant(?:y|ies)|please|thanks?|sponsor\w*|pull\ requests?
         |bug\ reports?|discussions|contribut\w+
         |maintain(?:ers?|ed)|welcome|feel\ free|documentation|tutorial|mailing\ list
         |the\ following|(?:above|below)\W*$|let's|I|we(?:'d|\ (?:recommend|hope|would))
         |you(?:'ll|\ will)?\ (?:should|must|need|may|might|want|have\ to|could))\b
    | ^\W*(?:(?:then|now|first|next|finally|just|simply|also),?\ )?
      (?:to|if|see|note|here|for\ (?:example|instance|more|details)|this\ (?:will|example|section)
        |again|however|therefore|and|but|with\ this|an\ example|in\ other
        |install|run|use|add|set|create|open|click|clone|check|read|visit|try|make\ sure|edit|copy
        |download|follow|go|replace|pass|call|import|start|join|refer|consider|remember|ensure
        |do\ not|don't|pip|npm|get|find|learn|take|put|save|enable|configure|specify|define)\b(?!-)
    """,
    _FLAGS,
)
_ASSERTION = re.compile(
    r"""
      \b(?:support(?:s|ed)|provides|offers|includes|implements|handles|detects|generates|enables
         |(?:lets|allows)\ you|works\ (?:with|on|in|across)|runs\ (?:on|in|anywhere)|ships\ with
         |comes\ with|requires|compatible|compliant|guarantee[sd]?|ensures|prevents|protects|scales
         |never|always|automatically|fully|completely|entirely|zero|offline|out\ of\ the\ box
         |no\ (?:\w+\ )?(?:dependenc\w+|config\w*|telemetry|network|account|overhead|set-?up|need)
         |does(?:\ not|n't)\ (?:need|require|send|collect|store|depend)|drop-in|cross-platform
         |fast(?:er|est)?|high.performance|lightweight|efficient(?:ly)?|secure(?:ly)?|safe(?:ly)?
         |encrypt\w+|deterministic|production.(?:ready|grade)|tested|pure.python)\b
    | \d\ ?(?:%|×|(?:x|times|ms|[kmg]i?b)\b)
    | ^(?!th(?:is|at|ere)\b|it\b)\S+\ is\ an?\b
    | 支持|无需|完全|自动|対応|不要|高速
    """,
    _FLAGS,
)


@dataclass(frozen=True)
class SuggestedClaim:
    """`passage.span.text` is a quote that verifies at `passage.locator`; `plain` has no markup."""

    passage: Passage
    plain: str


def suggest_claims(tree: Tree, *, limit: int = 50) -> list[SuggestedClaim]:
    """The first claims of a tree, each sentence once: the README's, then those of the docs."""
    return list(islice(all_claims(tree), limit))


def all_claims(tree: Tree) -> Iterator[SuggestedClaim]:
    """Every claim, a file at a time in the order of `prose_paths`."""
    seen = set()
    for path in prose_paths(tree):
        text = tree.text(path)
        if text is None or len(text) > MAX_PROSE_LENGTH:
            continue
        for claim in claims_in(path, text):
            if (key := normalise(claim.plain).casefold()) not in seen:
                seen.add(key)
                yield claim


def prose_paths(tree: Tree) -> list[str]:
    """The files in which a project describes itself: its README, its docs, then other prose."""
    ranks = {path: _rank(PurePosixPath(path.lower())) for path in own_paths(tree)}
    ranked = [(rank, path.count("/"), path) for path, rank in ranks.items() if rank is not None]
    return [path for *_, path in sorted(ranked) if not _OTHER_FILE.search(path)]


def claims_in(path: str, text: str) -> Iterator[SuggestedClaim]:
    """The claims of one file, in order."""
    file = PurePosixPath(path.lower())
    searchable = Searchable(text)
    # A README opens by saying what the project is, which is a claim in any words or language.
    opening = file.name.startswith("readme")
    for sentence in sentences(text, rst=file.suffix in {".rst", ".txt", ""}):
        if not _could_be_claim(sentence):
            continue
        is_claim = opening or _is_feature(sentence) or _ASSERTION.search(sentence.plain)
        opening = False
        if is_claim and any(searchable.find(sentence.span.text)):
            yield SuggestedClaim(Passage(path, False, sentence.span), sentence.plain)


def _rank(file: PurePosixPath) -> int | None:
    is_readme = file.name.partition(".")[0] == "readme"
    in_docs = file.parts[0] in _DOCS_FOLDERS
    is_text = (is_readme or in_docs) and file.suffix == ".txt"
    if not (file.suffix in _MARKUP_SUFFIXES or is_text or file.name == "readme"):
        return None
    if file.stem == "readme" and str(file.parent) in {".", ".github"}:
        return 0
    return 1 if in_docs else 2


def _could_be_claim(sentence: Sentence) -> bool:
    plain = normalise(sentence.plain)
    return (
        len(plain.encode()) >= MIN_BYTES
        and len(plain) <= MAX_LENGTH
        and (plain.count(" ") >= 2 or not plain.isascii())
        and sentence.link_share < 0.6
        and not _NOT_A_CLAIM.search(plain)
        and not any(map(_OTHER_SECTION.search, sentence.headings))
    )


def _is_feature(sentence: Sentence) -> bool:
    return sentence.opens_item and any(map(_FEATURE_SECTION.search, sentence.headings))
