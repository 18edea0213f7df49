"""What became of quotes when their subject moved on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypedDict

from reviews.tool_reviews.content import Json, ReviewRevision
from reviews.tool_reviews.content.quotes.moves import Moves
from scoring.findings.evidence import Evidence, Passage
from scoring.findings.locators import Locator, locate
from scoring.findings.nearby import closest
from scoring.findings.searchable import split_lines
from scoring.findings.tree import Tree
from scoring.findings.verify import Artifact, Citation

DIFF = "diff"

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


def follow(
    citations: Sequence[Citation],
    tree: Tree,
    renames: Mapping[str, str],
    before: Tree | None = None,
    diff: str = "",
) -> list[Followed]:
    """Look for each quote in its file, under any new name, or in the new `diff`.

    Given the snapshot `before`, a quote is also followed to a file that its code has moved to.
    """
    stated = [locate(citation.locator, before or tree) for citation in citations]
    places = [
        Locator(renames.get(place.name) or renames.get(path or "") or place.name, place.lines)
        for place, path in stated
    ]
    moved = [Citation(str(place), c.quote) for place, c in zip(places, citations, strict=True)]
    outcomes = Artifact(tree, {DIFF: diff}).check(moved, strict_lines=False)
    found = [outcome.passage if isinstance(outcome, Evidence) else None for outcome in outcomes]
    if before:
        found = Moves(citations, before, tree).settle(found)
    followed = []
    for citation, place, now in zip(citations, places, found, strict=True):
        if now:
            followed.append(Followed(now.name, now))
            continue
        text = tree.text(locate(str(place), tree)[1] or "") or (diff if place.name == DIFF else "")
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


def published(frozen: ReviewRevision) -> list[tuple[str, str, Json]]:
    """Each checked quote of a revision: whether of a claim or a finding, its title, its place."""
    claims = {claim["id"]: claim for claim in frozen.get("claims", [])}
    return [
        *(("claim", claims[key]["text"], place) for key, place in frozen.get("quotes", {}).items()),
        *(("finding", f["title"], f) for f in frozen.get("audit", {}).get("findings", [])),
    ]


def watched_name(place: Json) -> str:
    """The file, or `DIFF`, that a published quote can be looked for in again. Empty if none."""
    if "first_line" not in place:
        return ""
    return place.get("path") or (DIFF if place.get("source") == DIFF else "")


def drift(
    frozen: ReviewRevision,
    tree: Tree,
    renames: Mapping[str, str],
    before: Tree | None = None,
    diff: str = "",
) -> list[Drift]:
    """Each of a revision's verified quotes that has moved, changed or gone."""
    quoted = [item for item in published(frozen) if watched_name(item[2])]
    citations = [Citation(f"{watched_name(p)}:{p['first_line']}", p["text"]) for _, _, p in quoted]
    changes: list[Drift] = []
    for (what, title, place), after in zip(
        quoted, follow(citations, tree, renames, before, diff), strict=True
    ):
        if after.now and after.path == watched_name(place):
            continue
        lost = "gone" if what == "finding" else "reworded" if after.nearest else "removed"
        changes.append(
            {
                "what": what,
                "title": title,
                "fate": "moved" if after.now else lost,
                "path": watched_name(place),
                "new_path": after.path,
                "before": place["text"],
                "after": after.now.span.text if after.now else after.nearest,
            }
        )
    return changes
