"""A checkout's files: which are its documents, and which its task files."""

import posixpath
import re
from functools import cached_property
from itertools import chain
from pathlib import PurePosixPath

from reviews.execution.planning.plan import MAX_COMMAND, Quote
from reviews.execution.reading.blocks import Block, blocks
from scoring.findings.tree import Tree

MAX_CHARACTERS = 300_000
MAX_GUIDES = 5

_GUIDES = (
    r"(\.github/|docs?/)?(contributing|development|hacking)(\.(md|rst|txt))?",
    r"(docs?/([\w-]+/){0,2})?(contribut|develop|hacking|dev\b)[\w-]*(/\w+)?\.(md|rst)",
    r"(docs?/)?(testing|tests)\.(md|rst)",
)
_INTRODUCTIONS = ("quick[-_]?start", "getting[-_]started", "usage", "tutorial", "index")
_RULE = re.compile(r"^([^\s:#=][^:#=\n]*):(?!=)(.*(?:\n+[\t ].*)*)", re.MULTILINE)
_INSTALLS = re.compile(r"(pip3?|PIP\)|npm|yarn|pnpm|poetry)( -\S+)* (install|ci)|uv (sync|run)")
_SELF_CONTAINED = re.compile(r"(\w+=\S* +)*(uv run|uvx|tox|nox|hatch|cargo|go)\b")


class Checkout:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.paths = tree.paths()
        self._places = {".", *self.paths}
        for path in self.paths:
            self._places.update(map(str, PurePosixPath(path).parents))

    def text(self, path: str | None) -> str:
        """A file's first `MAX_CHARACTERS`, or nothing if it is missing or is not text."""
        text = (self.tree.text(path) or "") if path else ""
        return text[:MAX_CHARACTERS].replace("\r\n", "\n").replace("\0", "\ufffd")

    def find(self, pattern: str) -> str | None:
        """The shallowest path that matches in full, in any letter case."""
        return next(iter(self.find_all(pattern)), None)

    def find_all(self, pattern: str) -> list[str]:
        matches = filter(re.compile(pattern, re.IGNORECASE).fullmatch, self.paths)
        return sorted(matches, key=lambda path: (path.count("/"), len(path)))

    def exists(self, path: str) -> bool:
        """Whether a path is a file or a folder of the checkout."""
        return posixpath.normpath(path) in self._places

    def quote(self, path: str | None, pattern: str) -> Quote | None:
        """The first match of a pattern in a file."""
        return self.quote_from(path, self.text(path), pattern)

    def quote_from(self, path: str | None, text: str, pattern: str) -> Quote | None:
        if not path or not (found := re.search(pattern, text, re.MULTILINE)):
            return None
        line = text.count("\n", 0, found.start()) + 1
        return Quote(path=path, line=line, text=found[0][:MAX_COMMAND])

    @cached_property
    def readme(self) -> str | None:
        # A symbolic link is not among the paths.
        linked = filter(self.tree.resolve, ("README.md", "readme.md", "README.rst"))
        marked_up = self.find(r"(\.github/)?readme\.(md|markdown|rst)") or next(linked, None)
        return marked_up or self.find(r"readme(\.txt)?")

    @cached_property
    def guides(self) -> list[str]:
        """The documents for contributors."""
        found = chain.from_iterable(map(self.find_all, _GUIDES))
        return list(dict.fromkeys(found))[:MAX_GUIDES]

    @cached_property
    def introduction(self) -> str | None:
        """The page to which a README with no example of its own sends its reader."""
        pages = (rf"docs?/([\w-]+/)?{name}\.(mdx?|rst)" for name in _INTRODUCTIONS)
        return next(filter(None, map(self.find, pages)), None)

    @cached_property
    def blocks(self) -> list[Block]:
        documents = dict.fromkeys(filter(None, (self.readme, *self.guides, self.introduction)))
        found = []
        for path in documents:
            found += blocks(path, self.text(path))
        return found

    @cached_property
    def justfile(self) -> str | None:
        return self.find(r"\.?justfile")

    @cached_property
    def makefile(self) -> str | None:
        return self.find(r"(gnu)?makefile")

    def installs_for_itself(self, command: str) -> bool:
        """Whether a command brings its own dependencies, as a Makefile target may."""
        if not (target := re.match(r"(make|just) (\S+)", command)):
            return bool(_SELF_CONTAINED.match(command))
        text = self.text(self.makefile if target[1] == "make" else self.justfile)
        rules: dict[str, str] = {}
        for names, body in _RULE.findall(text):
            rules |= {name.lstrip("@"): body for name in names.split()}
        # Any word of a rule may name another that it depends on or calls.
        seen = set()
        waiting = [target[2]]
        while waiting:
            name = waiting.pop()
            if name in rules and name not in seen:
                seen.add(name)
                waiting += rules[name].split()
        return any(_INSTALLS.search(rules[name]) for name in seen)
