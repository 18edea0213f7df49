"""What differs between two documents, field by field."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from reviews.publishing.content.outline import MAX_PATH_DEPTH, PLAIN, Outline, as_text, join, quoted

# Word matching is quadratic, so a longer passage is shown whole, before and after.
MAX_WORDS_MATCHED = 3_000


@dataclass(frozen=True)
class Difference:
    path: str
    before: Any
    after: Any
    row: str = ""
    """The words of the row that the path is in, to show in place of its id."""
    outline: Outline = PLAIN
    raw: bool = False
    """Whether to show every key, and not only what a person would say."""

    @property
    def texts(self) -> tuple[str, str]:
        key = self.path.rpartition(".")[2]
        values = self.before, self.after
        before, after = (v if self.raw else self.outline.worded(key, v) for v in values)
        return as_text(before), as_text(after)

    @property
    def label(self) -> str:
        keys = self.outline.split(self.path)
        if self.row:
            keys[1] = quoted(self.row, 50)
        return self.outline.label(join(*keys))

    @property
    def pieces(self) -> list[tuple[str, str]]:
        """Both texts as one run of `same`, `removed` and `added` pieces."""
        old, new = ([f"{line}\n" for line in text.splitlines()] for text in self.texts)
        pieces = [(fate, text) for fate, text in _align(old, new, True) if text]
        return [*pieces[:-1], (pieces[-1][0], pieces[-1][1].removesuffix("\n"))] if pieces else []


@dataclass(frozen=True)
class RevisionDiff:
    """Two revisions, for the person who signs: what people wrote, and then everything."""

    written: list[Difference]
    everything: list[Difference]


def differences(
    before: Any, after: Any, at: tuple[str, ...] = (), outline: Outline = PLAIN
) -> Iterator[Difference]:
    if before == after and isinstance(before, bool) == isinstance(after, bool):
        return
    old, new = (_fields(value, bool(at) and at[-1] in outline.rows) for value in (before, after))
    is_whole_row = len(at) > 1 and at[-2] in outline.rows and None in (before, after)
    if old is None or new is None or is_whole_row or len(at) >= MAX_PATH_DEPTH or old == new == {}:
        yield Difference(join(*at), before, after, outline=outline)
    elif old == new and isinstance(before, list) and list(old) != list(new):
        yield Difference(join(*at), list(old), list(new), outline=outline)
    else:
        for key in new | old:
            yield from differences(old.get(key), new.get(key), (*at, key or "?"), outline)


def _fields(value: Any, has_rows: bool) -> dict[str, Any] | None:
    """A value's named parts, or `None` if it is compared as a whole."""
    if value is None or isinstance(value, dict):
        return value or {}
    if isinstance(value, list) and has_rows:
        rows = [row for row in value if isinstance(row, dict) and isinstance(row.get("id"), str)]
        by_id = {row["id"]: {k: v for k, v in row.items() if k != "id"} for row in rows}
        return by_id if value and len(by_id) == len(value) else None
    return None


def _align(old: list[str], new: list[str], by_line: bool) -> Iterator[tuple[str, str]]:
    if max(len(old), len(new)) > MAX_WORDS_MATCHED:
        yield from [("removed", "".join(old)), ("added", "".join(new))]
        return
    for tag, a, b, c, d in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        removed, added = "".join(old[a:b]), "".join(new[c:d])
        if tag == "equal":
            yield "same", added
        elif tag == "replace" and by_line:
            yield from _align(_words(removed), _words(added), False)
        else:
            yield from [("removed", removed), ("added", added)]


def _words(text: str) -> list[str]:
    return re.findall(r"\S+|\s+", text)
