"""What became of quotes when their subject moved on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypedDict

from reviews.tool_reviews.content import PlaceData, ReviewRevision
from scoring.findings.evidence import Evidence, Passage
from scoring.findings.locators import Locator, parse_locator
from scoring.findings.nearby import closest
from scoring.findings.normalise import normalise
from scoring.findings.searchable import split_lines
from scoring.findings.tree import Tree
from scoring.findings.verify import Citation, verify_quotes

# How alike a passage must be to count as the same one, reworded: near its old line, and anywhere.
NEARBY_LINES = 5
ALIKE_NEARBY = 0.5
ALIKE_ANYWHERE = 0.75


@dataclass(frozen=True)
class Followed:
    """`now` is where the quote is, if it is anywhere; `nearest` is what may have replaced it."""

    path: str
    now: Passage | None = None
    nearest: str = ""


class Drift(TypedDict):
    what: str
    title: str
    fate: str
    path: str
    new_path: str
    before: str
    after: str


def follow(citations: Sequence[Citation], tree: Tree, renames: Mapping[str, str]) -> list[Followed]:
    """Look for each quote in its file, under any new name, and then in all the others."""
    places = [parse_locator(citation.locator) for citation in citations]
    places = [Locator(renames.get(place.name, place.name), place.lines) for place in places]
    moved = [Citation(str(place), c.quote) for place, c in zip(places, citations, strict=True)]
    followed = []
    for place, citation, outcome in zip(places, moved, verify_quotes(moved, tree), strict=True):
        found = outcome.passage if isinstance(outcome, Evidence) else outcome.suggestion
        if found and normalise(found.span.text) == normalise(citation.quote):
            followed.append(Followed(found.name, now=found))
        else:
            text = tree.text(place.name) or ""
            followed.append(Followed(place.name, nearest=_successor(text, place, citation.quote)))
    return followed


def _successor(text: str, place: Locator, quote: str) -> str:
    line = place.lines[0] - 1 if place.lines else 0
    reach = NEARBY_LINES + quote.count("\n") + 1
    nearby = "\n".join(split_lines(text)[max(line - NEARBY_LINES, 0) : line + reach])
    for within, enough in ((text, ALIKE_ANYWHERE), (nearby, ALIKE_NEARBY)):
        if (like := closest(within, quote)) and like.similarity >= enough:
            return like.span.text
    return ""


def drift(frozen: ReviewRevision, tree: Tree, renames: Mapping[str, str]) -> list[Drift]:
    """Each of a revision's verified quotes that has moved, changed or gone."""
    claims = {claim["id"]: claim for claim in frozen.get("claims", [])}
    quoted: list[tuple[str, str, PlaceData]] = [
        *(("claim", claims[key]["text"], place) for key, place in frozen.get("quotes", {}).items()),
        *(("finding", f["title"], f) for f in frozen.get("audit", {}).get("findings", [])),
    ]
    quoted = [item for item in quoted if {"path", "first_line"} <= item[2].keys()]
    citations = [Citation(f"{p['path']}:{p['first_line']}", p["text"]) for _, _, p in quoted]
    changes: list[Drift] = []
    for (what, title, place), after in zip(quoted, follow(citations, tree, renames), strict=True):
        if after.now and after.path == place["path"]:
            continue
        lost = "gone" if what == "finding" else "reworded" if after.nearest else "removed"
        changes.append(
            {
                "what": what,
                "title": title,
                "fate": "moved" if after.now else lost,
                "path": place["path"],
                "new_path": after.path,
                "before": place["text"],
                "after": after.now.span.text if after.now else after.nearest,
            }
        )
    return changes
