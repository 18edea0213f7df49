"""Reading, writing and naming one field of a working copy, by its dotted path."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar, cast
from urllib.parse import quote, unquote

from scoring.formats import InputError, jsontext

MAX_PATH_DEPTH = 5
# An id that is made from a hash says nothing to a person.
_HASH_ID = re.compile(r"r?[0-9a-f]{8,}")

C = TypeVar("C", bound=Mapping[str, object])


@dataclass(frozen=True)
class Change:
    """Put `value` at `path` if the field still holds `was`. `None` is an empty field."""

    path: str
    was: Any
    value: Any


def join(*keys: str) -> str:
    return ".".join(quote(key, safe="").replace(".", "%2E") for key in keys)


class Outline:
    """The shape of a kind's content. `install.minutes` walks objects."""

    rows: frozenset[str] = frozenset()
    """Lists whose rows are picked by id, as in `claims.c1.text`, whatever rows come and go."""
    keyed: frozenset[str] = frozenset()
    """Other fields whose keys are the ids of rows."""
    names: Mapping[str, str] = {"change": "note for readers"}
    """What editors call a key, if not its own words. An empty name is left out."""
    row_words: tuple[str, ...] = ("title", "text", "name")
    """The keys that may hold the words by which editors know a row."""
    unspoken: frozenset[str] = frozenset()
    """Keys that Rocky keeps for itself, and that a person comparing two values is not shown."""

    def split(self, path: str) -> list[str]:
        keys = [unquote(key) for key in path.split(".")]
        if not all(keys) or len(keys) > MAX_PATH_DEPTH:
            raise InputError(f"{path[:100]!r} is not the path of a field")
        return keys

    def get(self, content: Mapping[str, Any], path: str) -> Any:
        value: Any = content
        keys = self.split(path)
        if keys[0] in self.rows and keys[1:]:
            value = next((row for row in content.get(keys[0], []) if row["id"] == keys[1]), None)
            keys = keys[2:]
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def put(self, content: C, path: str, value: Any) -> C:
        """A copy of the content with that field set. An object left with no fields goes too."""
        keys = self.split(path)
        if keys[0] in self.rows and keys[1:]:
            by_id = {row["id"]: row for row in self.get(content, keys[0]) or []}
            row = _with(by_id.get(keys[1], {}), keys[2:], value) if keys[2:] else value
            if row is None:
                by_id.pop(keys[1], None)
            elif isinstance(row, dict):
                by_id[keys[1]] = {**row, "id": keys[1]}
            else:
                raise InputError(f"{path}: should be an object")
            return cast(C, _with(content, keys[:1], list(by_id.values()) or None))
        return cast(C, _with(content, keys, value))

    def apply(self, content: C, change: Change) -> C:
        return self.put(content, change.path, change.value)

    def labels(self, changes: Sequence[Change]) -> str:
        """The fields that were changed, for the log."""
        return ", ".join(self.label(change.path) for change in changes)

    def typed(self, path: str, value: Any) -> Any:
        """Strip what Rocky adds to a field's value, since that is no cause for a clash."""
        return value

    def is_shared(self, path: str) -> bool:
        """Whether the field is a list whose rows stand alone, so that two edits can both land."""
        return False

    def merged(self, path: str, was: Any, current: Any, yours: Any) -> list[Any] | None:
        """Merge two edits of a shared list. Returns `None` if both changed the same row."""
        was = was or []
        current = list(current or [])
        if not (self.is_shared(path) and yours and isinstance(was, list)):
            return None
        typed = partial(self.typed, path)
        removed, added = _less(was, yours, typed), _less(yours, was, typed)
        if _less(removed, current, typed) or not (removed or added):
            return None
        added = _less(added, _less(current, was, typed), typed)
        for row in removed:
            at = list(map(typed, current)).index(typed(row))
            # An edited row takes the place of the one that it replaces.
            current[at : at + 1] = [added.pop(0)] if added else []
        return [*current, *added]

    def worded(self, key: str, value: Any) -> Any:
        """The value of a key as a person would put it: objects become lines of text."""
        if isinstance(value, list):
            return [self.worded(key, item) for item in value]
        if not isinstance(value, dict):
            return value
        said = ((name, item) for name, item in value.items() if name not in self.unspoken)
        return "\n".join(
            f"{self.label(join(name or '?'))}: {as_text(self.worded(name, item))}"
            for name, item in said
            if item not in (None, "", [], {})
        )

    def row_of(self, path: str) -> str | None:
        """The path of the row that a field is in, if it is in one."""
        keys = self.split(path)
        return join(*keys[:2]) if keys[1:] and keys[0] in self.rows | self.keyed else None

    def label(self, path: str) -> str:
        """`claims.c1.text` is "Claim c1 › text"."""
        keys = Outline.split(self, path)
        words: list[str] = []
        for before, key in zip(["", *keys], keys, strict=False):
            if before in self.rows | self.keyed:
                words[-1] += "" if _HASH_ID.fullmatch(key) else f" {key}"
            elif word := self.names.get(key, key.replace("_", " ")):
                words.append(word)
        text = " › ".join(words) or keys[-1]
        return text[0].upper() + text[1:]

    def name_in(self, content: Mapping[str, Any], path: str) -> str:
        """A field's label, with its row going by the row's own words in place of its id."""
        keys = self.split(path)
        if keys[1:] and keys[0] in self.rows:
            row = self.get(content, join(*keys[:2])) or {}
            words = next(filter(None, map(row.get, self.row_words)), None)
            if isinstance(words, str):
                keys[1] = quoted(words, 50)
        return self.label(join(*keys))


PLAIN = Outline()


def quoted(text: str, most: int) -> str:
    """A person's words on one line, in quotation marks, and cut to a length."""
    line = " ".join(text.split())
    return f"“{line}”" if len(line) <= most else f"“{line[: most - 1].rstrip()}…”"


def as_text(value: Any) -> str:
    """Any field's value as an editor would write it."""
    match value:
        case None:
            return ""
        case str():
            return value
        case bool():
            return "yes" if value else "no"
        case []:
            return "(none)"
        case list():
            long = any(isinstance(item, dict | str) for item in value)
            return ("\n" if long else ", ").join(map(as_text, value))
        case dict():
            return ", ".join(f"{key}: {as_text(item)}" for key, item in sorted(value.items()))
    return jsontext.dumps(value)


def _less(rows: list[Any], others: list[Any], key: Callable[[Any], Any]) -> list[Any]:
    """Subtract one list from another as multisets, comparing rows by `key`."""
    left = []
    spare = list(map(key, others))
    for row in rows:
        if key(row) in spare:
            spare.remove(key(row))
        else:
            left.append(row)
    return left


def _with(parent: Mapping[str, Any], keys: list[str], value: Any) -> dict[str, Any]:
    key, *rest = keys
    if rest:
        child = parent.get(key, {})
        if not isinstance(child, dict):
            raise InputError(f"{key} has no field {rest[0]!r}; write {key} as a whole")
        value = _with(child, rest, value) or None
    if value is None:
        return {name: item for name, item in parent.items() if name != key}
    return {**parent, key: value}
