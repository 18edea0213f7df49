"""Where a quote is said to be: a file of the tree or a registered source, and perhaps lines."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import islice, product

from scoring.findings.matching import CURRENT, FIRST, Matching
from scoring.findings.tree import Tree

_LINE = r"(\d{1,9})"
_LINES = re.compile(rf":{_LINE}(?:[-–]{_LINE})?\Z")
# What compilers and forges put after a path. The first that fits is taken.
_ENDINGS = [
    re.compile(rf"(?:{ending})\Z")
    for ending in (
        rf"#lines-{_LINE}(?::{_LINE})?",
        rf":{_LINE}:\d+(?:[-–](?:{_LINE}:)?\d+)?:?",
        rf":L?{_LINE}(?:[-–]L?{_LINE})?:?",
        rf"(?:\?plain=1)?#L{_LINE}(?:C\d+)?(?:[-–]L?{_LINE}(?:C\d+)?)?",
        rf"\({_LINE},\d+(?:,{_LINE},\d+)?\):?",
        r"#[^/#.]+|(?<=\.md)#[^/#]+",
    )
]
_MAX_SPELLINGS = 64
_WHOLE_ID = re.compile(r"review:|pull/\d+(?:[/#]|\Z)")


@dataclass(frozen=True)
class Locator:
    """`name` is a path, or a source's id when `is_source`. `lines` is (first, last)."""

    name: str
    lines: tuple[int, int] | None = None
    is_source: bool = False

    def __str__(self) -> str:
        """The spelling that `parse_locator` reads."""
        if self.is_source and _WHOLE_ID.match(self.name) and "#" not in self.name:
            return self.name
        name = f"prompt:{self.name}" if self.is_source else self.name
        if self.lines is None:
            return name
        first, last = self.lines
        return f"{name}:{first}" if first == last else f"{name}:{first}-{last}"


def parse_locator(text: str, matching: Matching = CURRENT) -> Locator:
    """Read `a.py:88-95`, `a.py#L88`, `prompt:system:5`, `review:comment:1001` and the like.

    Any text is a locator; whether it leads anywhere is found out when it is looked up.
    """
    name = text.strip()
    if _WHOLE_ID.match(name):
        return Locator(name.partition("#")[0], is_source=True)
    is_source = name.startswith("prompt:")
    name = name.removeprefix("prompt:")
    lines = None
    endings = _ENDINGS if matching.loose_locators and not is_source else [_LINES]
    if found := next(filter(None, (ending.search(name) for ending in endings)), None):
        name = name[: found.start()]
        numbers = [int(number) for number in found.groups() if number]
        lines = (min(numbers), max(numbers)) if numbers else None
    if not is_source:
        name = re.sub(r"\A(?:\./+)+", "", name.replace("\\", "/"))
    return Locator(name, lines, is_source)


def locate(text: str, tree: Tree, matching: Matching = CURRENT) -> tuple[Locator, str | None]:
    """A locator, and the file of the tree that has its name, if one does."""
    # A file's own name may end as an anchor does, so the plainest reading comes first.
    for place in (parse_locator(text, FIRST), parse_locator(text, matching)):
        if path := tree.resolve(place.name):
            return place, path
    if not matching.loose_locators:
        return place, None
    # A folder and a file in it may have been named on different machines.
    forms = (sorted({composed(p), unicodedata.normalize("NFD", p)}) for p in place.name.split("/"))
    spellings = map("/".join, islice(product(*forms), _MAX_SPELLINGS))
    return place, next(filter(None, map(tree.resolve, spellings)), None)


def composed(name: str) -> str:
    """Normalise a file's name for comparison, as a Mac may keep an accent apart from its letter."""
    return unicodedata.normalize("NFC", name)
