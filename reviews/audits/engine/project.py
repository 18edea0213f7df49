"""A checkout as the planner and the checklists see it."""

import posixpath
import re
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

from reviews.audits.engine.blocks import Block, blocks
from reviews.audits.engine.manifests import READERS, Manifest, read_manifest
from reviews.audits.engine.plan import MAX_COMMAND, Quote
from scoring.findings.tree import Tree

MAX_CHARACTERS = 300_000

TEST_FILE = (
    r"(.*/)?((tests?|__tests__|spec)/.*|test_[^/]*|[^/]*[._](test|spec)|tests?)\.(py|[cm]?[jt]sx?)"
)
_NOT_PRODUCT = re.compile(
    r"(^|/)(docs?|examples?|bench\w*|scripts|tools|dist|node_modules|vendor|migrations|\..+)/"
    r"|(^|/)(setup|conftest|noxfile|manage|\.[^/]*|[^/]*\.(config|min|d))\.\w+$"
)
_MAKE_RULE = re.compile(r"^([^\s:#=][^:#=\n]*):(?!=)(.*(?:\n+\t.*)*)", re.MULTILINE)
_NAME = re.compile(r"""^(?:(?:__title__|NAME|name) *= *["']|Name: )([\w.-]{1,214})""", re.MULTILINE)
_INSTALLS = re.compile(r"(pip3?|PIP\)|npm|yarn|pnpm|poetry)( -\S+)* (install|ci)|uv (sync|run)")


class Project:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.paths = tree.paths()
        folders = (str(folder) for path in self.paths for folder in PurePosixPath(path).parents)
        self._places = {".", *folders, *self.paths}

    def text(self, path: str | None) -> str:
        """A file's first `MAX_CHARACTERS`, or nothing if it is missing or is not text."""
        text = (self.tree.text(path) or "") if path else ""
        return text[:MAX_CHARACTERS].replace("\r\n", "\n").replace("\0", "\ufffd")

    def find(self, pattern: str) -> str | None:
        """The shallowest path that matches in full, in any letter case."""
        matches = filter(re.compile(pattern, re.IGNORECASE).fullmatch, self.paths)
        return min(matches, key=lambda path: (path.count("/"), len(path)), default=None)

    def exists(self, path: str) -> bool:
        """Whether a path is a file or a folder of the checkout."""
        return posixpath.normpath(path) in self._places

    def quote(self, path: str | None, pattern: str) -> Quote | None:
        """The first match of a pattern in a file."""
        text = self.text(path)
        if not path or not (found := re.search(pattern, text, re.MULTILINE)):
            return None
        line = text.count("\n", 0, found.start()) + 1
        return Quote(path=path, line=line, text=found[0][:MAX_COMMAND])

    @cached_property
    def readme(self) -> str | None:
        linked = (name for name in ("README.md", "readme.md") if self.tree.resolve(name))
        marked_up = self.find(r"(\.github/)?readme\.(md|markdown|rst)") or next(linked, None)
        return marked_up or self.find(r"readme(\.txt)?")

    @cached_property
    def guide(self) -> str | None:
        return self.find(r"(\.github/|docs?/)?(contributing|development|hacking)(\.(md|rst|txt))?")

    @cached_property
    def blocks(self) -> list[Block]:
        documents = filter(None, (self.readme, self.guide))
        return [block for path in documents for block in blocks(path, self.text(path))]

    @cached_property
    def manifests(self) -> list[Manifest]:
        found = (read_manifest(path, text) for path in READERS if (text := self.text(path)))
        return [manifest for manifest in found if manifest]

    @cached_property
    def package(self) -> Manifest | None:
        """The manifest that names the project."""
        for manifest in self.manifests:
            if manifest.name:
                return manifest
            if manifest.path == "setup.py":  # It computes its name, most often from a constant.
                for path in ("setup.py", self.find(r".*/__(about|version)__\.py"), "PKG-INFO"):
                    if found := _NAME.search(self.text(path)):
                        return replace(manifest, name=found[1])
        return None

    @property
    def is_node(self) -> bool:
        return self.package is not None and self.package.ecosystem == "node"

    @cached_property
    def node(self) -> Manifest | None:
        return next((manifest for manifest in self.manifests if manifest.ecosystem == "node"), None)

    @cached_property
    def executables(self) -> list[str]:
        return [name for manifest in self.manifests for name in manifest.executables]

    @cached_property
    def modules(self) -> list[str]:
        """The names that a user would import, the likeliest first."""
        if self.package is None:
            return []
        if self.is_node:
            return [self.package.name]
        named = re.sub(r"[-.]", "_", self.package.name.lower())
        pattern = re.compile(r"(?:src/|lib/)?([A-Za-z]\w*)(?:/__init__)?\.py")
        found = {match[1] for path in self.sources if (match := pattern.fullmatch(path))}
        return sorted(found, key=lambda name: (name.lower() != named, name)) or [named]

    @cached_property
    def test_file(self) -> str | None:
        return self.find(TEST_FILE)

    @cached_property
    def sources(self) -> list[str]:
        """The product's own Python, JavaScript and TypeScript files."""
        return [
            path
            for path in self.paths
            if re.search(r"\.(py|[cm]?[jt]sx?)$", path)
            and not (_NOT_PRODUCT.search(path) or re.fullmatch(TEST_FILE, path))
        ]

    @cached_property
    def is_distribution(self) -> bool:
        """Whether this looks like a published archive, which leaves out much of its repository."""
        if self.exists("PKG-INFO"):
            return True
        is_built_for_npm = bool(self.node and self.node.groups.get("devDependencies"))
        return is_built_for_npm and not self.exists(".gitignore")

    @cached_property
    def makefile(self) -> str | None:
        return self.find(r"(gnu)?makefile")

    def installs_for_itself(self, command: str) -> bool:
        """Whether a command brings its own dependencies, as a Makefile target may."""
        if not (target := re.match(r"make (\S+)", command)):
            return command.startswith("uv run ")
        rules = {
            name: body
            for names, body in _MAKE_RULE.findall(self.text(self.makefile))
            for name in names.split()
        }
        seen, waiting = set(), [target[1]]
        while waiting:
            name = waiting.pop()
            if name in rules and name not in seen:
                seen.add(name)
                waiting += rules[name].split()
        return any(_INSTALLS.search(rules[name]) for name in seen)
