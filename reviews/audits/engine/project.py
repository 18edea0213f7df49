"""What only an audit asks about a project."""

import fnmatch
import posixpath
import re
from functools import cached_property
from pathlib import PurePosixPath

from reviews.execution.reading.project import NOT_PRODUCT, TEST_FILE, Project
from scoring.findings.tree import Tree

_EXPORT_IGNORE = re.compile(r"^([^\s#]\S*)[ \t].*(?<![-!])export-ignore", re.MULTILINE)


class AuditedProject(Project):
    def __init__(self, tree: Tree, cloned: bool = False) -> None:
        """Files that were not `cloned` may come from an archive, which can leave some out."""
        super().__init__(tree)
        self.cloned = cloned

    @cached_property
    def lacks(self) -> list[str]:
        """What the repository has and our copy does not: submodules, and what an export drops."""
        named = re.findall(r"^[ \t]*path *= *(.*\S)", self.text(".gitmodules"), re.MULTILINE)
        absent = [path for path in named if not self.exists(path)]
        if self.cloned:
            return absent
        for attributes in self.find_all(r"(.*/)?\.gitattributes")[:20]:
            for rule in _EXPORT_IGNORE.findall(self.text(attributes))[:100]:
                name = rule.removesuffix("/**").strip("/")
                path = posixpath.join(posixpath.dirname(attributes), name)
                if not fnmatch.filter(self._places, path):
                    absent.append(path)
        return absent

    def may_lack(self, path: str) -> bool:
        """Whether a path that is not here could be in the repository."""
        path = posixpath.normpath(path)
        places = (path, *map(str, PurePosixPath(path).parents), *path.split("/"))
        return any(fnmatch.filter(places, absent) for absent in self.lacks)

    @cached_property
    def prose(self) -> str:
        """The README with its code blanked out. Every line keeps its number."""
        lines = self.text(self.readme).split("\n")
        for block in self.blocks:
            if block.path == self.readme and not block.inline:
                span = slice(block.line - 1, block.line - 1 + len(block.text.splitlines()))
                lines[span] = ["" for _ in lines[span]]
        return re.sub(r"`[^`\n]+`", "", "\n".join(lines))

    @cached_property
    def test_file(self) -> str | None:
        return self.find(TEST_FILE)

    @cached_property
    def declarations(self) -> list[str]:
        """The type declarations that stand beside plain JavaScript, and describe it."""
        if not self.is_node or any(path.endswith((".ts", ".tsx")) for path in self.sources):
            return []
        found = self.find_all(r"(?!.*\b(tests?|vendor)/).*\.d\.[cm]?ts")
        return [path for path in found if not NOT_PRODUCT.search(path.replace(".d.", "."))]

    @cached_property
    def is_distribution(self) -> bool:
        """Whether this looks like a published archive, which leaves out much of its repository."""
        if self.exists("PKG-INFO"):
            return True
        is_built_for_npm = bool(self.node and self.node.groups.get("devDependencies"))
        return is_built_for_npm and not self.exists(".gitignore")
