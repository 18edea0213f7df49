"""The Claude Code hooks that a pack declares."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from .files import ROOT, exists, folders_above, is_sample, plugin_of, read, walk
from .front_matter import find_prompts, find_skills, keys_of

TOOL_EVENT = re.compile("(Pre|Post)ToolUse(Failure)?|Permission(Request|Denied)")
NEEDED_KEY = {"command": "command", "http": "url", "prompt": "prompt", "agent": "prompt"}


class Source(NamedTuple):
    """A file that declares hooks. One that is not judged is run only for the watch."""

    path: Path
    plugin: Path
    is_judged: bool = True


class Hook(NamedTuple):
    source: Source
    event: str
    matcher: str
    entry: dict[str, Any]


class Declarations:
    def __init__(self) -> None:
        self.hooks: list[Hook] = []
        self.broken: list[tuple[Source, str]] = []
        self._files_read: set[tuple[Path, Path]] = set()
        for path in walk(ROOT):
            if path.suffix == ".json" and is_for_claude_code(path):
                self._read_json(path)
        for path in find_skills() + find_prompts("commands") + find_prompts("agents"):
            table = keys_of(path).get("hooks")
            # What is not YAML is a fault of the front matter alone.
            is_judged = isinstance(table, dict) and not is_the_developers(path)
            if table:
                self._add(Source(path, plugin_of(path), is_judged), table)

    def _read_json(self, path: Path) -> None:
        source = Source(path, path.parent.parent, not is_the_developers(path))
        match path.relative_to(ROOT).parts[-2:]:
            case ("hooks", "hooks.json"):
                self._follow(source, "hooks/hooks.json")
            case (".claude-plugin", "plugin.json"):
                self._follow(source, self._load(source).get("hooks", []))
            case (".claude", "settings.json" | "settings.local.json"):
                self._add(source, self._load(source).get("hooks", {}))
            case (".claude-plugin", "marketplace.json"):
                self._read_marketplace(source)

    def _read_marketplace(self, source: Source) -> None:
        marketplace = self._load(source._replace(is_judged=False))
        metadata = marketplace.get("metadata")
        base = metadata.get("pluginRoot", "") if isinstance(metadata, dict) else ""
        for entry in as_list(marketplace.get("plugins")):
            if not isinstance(entry, dict) or "hooks" not in entry:
                continue
            folders = [source.plugin / str(top) / str(entry.get("source")) for top in (base, "")]
            folder = next((folder.resolve() for folder in folders if exists(folder)), None)
            # A plugin from another repository has files that are not here.
            listed = Source(source.path, folder or source.plugin, is_judged=bool(folder))
            self._follow(listed, entry["hooks"])

    def _follow(self, source: Source, given: Any) -> None:
        """A manifest gives tables, or the paths of files that hold one."""
        for each in as_list(given):
            if not isinstance(each, str):
                self._add(source, each)
            elif not exists(path := source.plugin / each):
                self.broken.append((source, f"names {each}, which is not there"))
            elif (path.resolve(), source.plugin) not in self._files_read:
                self._files_read.add((path.resolve(), source.plugin))
                file = source._replace(path=path)
                self._add(file, self._load(file))

    def _load(self, source: Source) -> dict[str, Any]:
        try:
            return dict(json.loads(read(source.path)))
        except (OSError, ValueError, TypeError, RecursionError):
            self.broken.append((source, "is not a JSON object"))
            return {}

    def _add(self, source: Source, table: Any) -> None:
        events = table.get("hooks", table) if isinstance(table, dict) else table
        if not isinstance(events, dict):
            self.broken.append((source, "its hooks are not a table of events"))
            return
        for event, groups in events.items():
            # Any other key is a note, or an event of another agent.
            if event[:1].isupper():
                self.hooks += self._in_groups(source, event, groups)

    def _in_groups(self, source: Source, event: str, groups: Any) -> Iterator[Hook]:
        for group in as_list(groups):
            if not isinstance(group, dict) or not isinstance(group.get("hooks"), list):
                self.broken.append((source, f"a {event} hook is not inside a `hooks` list"))
                continue
            for entry in group["hooks"]:
                if lacking := key_lacking(entry):
                    self.broken.append((source, f"a {event} hook has no {lacking}"))
                # On any other event, a hook with an `if` never runs.
                elif TOOL_EVENT.fullmatch(event) or not entry.get("if"):
                    yield Hook(source, event, str(group.get("matcher") or "*"), entry)


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def key_lacking(entry: Any) -> str | None:
    if not isinstance(entry, dict) or not isinstance(entry.get("type"), str):
        return "type"
    key = NEEDED_KEY.get(entry["type"], "type")
    return None if isinstance(entry.get(key), str) else key


def is_for_claude_code(path: Path) -> bool:
    """Any other hidden folder is another agent's, in a format of its own."""
    hidden = {part for part in path.relative_to(ROOT).parts if part.startswith(".")}
    return hidden <= {".claude", ".claude-plugin"} and not is_sample(path.parent)


def project_of(path: Path) -> Path | None:
    """The folder whose .claude holds a file."""
    return next((each.parent for each in folders_above(path) if each.name == ".claude"), None)


def is_the_developers(path: Path) -> bool:
    """Whether it lies in .claude, though the pack offers skills from elsewhere."""
    offered = (skill.relative_to(ROOT).parts[0] for skill in find_skills())
    return bool(project_of(path)) and not all(top.startswith(".") for top in offered)
