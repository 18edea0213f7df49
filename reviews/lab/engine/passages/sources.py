"""Which of a tree's files an agent obeys."""

import json
import posixpath
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from scoring.findings.tree import Tree

_TEST_FOLDER = re.compile(r"_*(tests?|test[-_]?data|fixtures?|evals?)_*")
_PROMPT_FOLDERS = {"commands", "agents", "output-styles"}
_SKILL_FOLDERS = {"scripts", "references", "assets"}
_MANIFESTS = {"plugin.json", "marketplace.json"}
_HOOK_FILES = {"hooks.json", "settings.json", "settings.local.json", *_MANIFESTS}
_FRONT_MATTER = re.compile(r"(?s)---\s(.{0,5000}?)\n---")
_NAMED_TEXT = re.compile(r"(?<![\w./${}-])[\w./${}-]{1,200}\.(?:md|txt)\b")
_PLUGIN_ROOT = re.compile(r"\$\{?CLAUDE_PLUGIN_ROOT\}?/")
_SKILL_FOLDER = re.compile(r"\$\{?CLAUDE_SKILL_DIR\}?/")


class Sources:
    def __init__(self, tree: Tree, *, is_installed: bool) -> None:
        self._tree = tree
        self._is_installed = is_installed
        self._paths = [PurePosixPath(path) for path in tree.paths()]
        if is_installed:
            self._paths = [path for path in self._paths if not _is_the_developers(path)]
        self._skills = {path.parent for path in self._paths if path.name.lower() == "skill.md"}
        self._declared = set(self._declared_paths())

    def texts(self) -> list[str]:
        """Skills with their folders, commands, agents, and the documents that any of them names."""
        waiting = [str(path) for path in self._paths if self._is_obeyed(path)]
        found = set(waiting)
        while waiting:
            named = set(self._named_by(PurePosixPath(waiting.pop()))) - found
            found |= named
            waiting += named
        return sorted(found)

    def hook_files(self) -> list[str]:
        found = []
        for path in self._paths:
            may_have_hooks = path.name in _HOOK_FILES or path in self._declared
            if path.suffix == ".json" and may_have_hooks and not self._is_test_data(path):
                found.append(str(path))
        return found

    def _is_obeyed(self, path: PurePosixPath) -> bool:
        skill = next((folder for folder in path.parents if folder in self._skills), None)
        # A program with a SKILL.md at its root is not, as a whole, that skill's folder.
        if skill is not None and (skill.parts or not self._is_installed):
            return not self._is_test_data(skill / "SKILL.md")
        if skill is not None and (path.parts[0] in _SKILL_FOLDERS or path.match("SKILL.md")):
            return True
        if self._is_test_data(path) or path.suffix not in (".md", ".toml"):
            return False
        if path in self._declared:
            return True
        is_a_prompt = not _PROMPT_FOLDERS.isdisjoint(path.parts) and path.parts[0] != "docs"
        return is_a_prompt or self._has_a_skills_front_matter(path)

    def _has_a_skills_front_matter(self, path: PurePosixPath) -> bool:
        """It may be an agent in an unusual place, or where a linked SKILL.md really is."""
        block = _FRONT_MATTER.match(self._tree.text(str(path)) or "")
        keys = re.findall(r"(?m)^(name|description):", block[1]) if block else []
        return set(keys) == {"name", "description"}

    def _is_test_data(self, path: PurePosixPath) -> bool:
        for folder in (path, *path.parents):
            if folder in self._declared and folder.parts:
                return False
            # A skill, a plugin or a group of commands may itself be called "test".
            is_a_name = folder.parent.name in ("skills", "plugins", *_PROMPT_FOLDERS)
            if _TEST_FOLDER.fullmatch(folder.name) and not is_a_name:
                return True
        return False

    def _declared_paths(self) -> Iterator[PurePosixPath]:
        """What a plugin's or a marketplace's manifest points to, wherever that is."""
        for path in self._paths:
            if path.name not in _MANIFESTS or any(map(_TEST_FOLDER.fullmatch, path.parts)):
                continue
            try:
                manifest = json.loads(self._tree.text(str(path)) or "")
            except (ValueError, RecursionError):
                continue
            for named in _relative_paths(manifest):
                declared = PurePosixPath(posixpath.normpath(path.parent.parent / named))
                yield declared
                # A plugin may name a folder of commands. A marketplace names whole plugins.
                if path.name == "plugin.json" and declared.parts:
                    yield from (each for each in self._paths if each.parent == declared)

    def _named_by(self, path: PurePosixPath) -> Iterator[str]:
        if path.suffix != ".md":
            return
        for name in set(_NAMED_TEXT.findall(self._tree.text(str(path)) or "")):
            folders = path.parents if _PLUGIN_ROOT.match(name) else [path.parent]
            relative = _SKILL_FOLDER.sub("", _PLUGIN_ROOT.sub("", name))
            for folder in folders:
                if found := self._tree.resolve(str(folder / relative)):
                    yield found
                    break


def _is_the_developers(path: PurePosixPath) -> bool:
    return any(part.startswith(".") and part != ".claude-plugin" for part in path.parent.parts)


def _relative_paths(manifest: Any) -> Iterator[str]:
    waiting = [manifest]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
        elif isinstance(value, str) and value.startswith("./"):
            yield value
