"""Texts that can be quoted but are not in the tree: prompts, review comments, a diff."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from reviews.evidence.tree import FolderTree
from scoring.findings import tree
from scoring.findings.searchable import split_lines
from scoring.findings.sweep import texts
from scoring.formats import InputError, jsontext
from scoring.formats.text import decode

MAX_FILE_BYTES = 50_000_000

_MANIFESTS = (".json", ".jsonl", ".ndjson")
_JSON_OPENING = re.compile(r'\s*(?:(?:\[\s*)?\{\s*"|\[\s*\]\s*\Z)')
_OBJECT_PER_LINE = re.compile(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{")


@dataclass(frozen=True)
class Source:
    """A text, and the file that it came from: the whole of that file, or an entry in it."""

    text: str
    file: Path
    is_whole: bool


def find_sources(paths: Iterable[Path]) -> dict[str, Source]:
    """Sources by id, from folders, text files, JSON manifests and JSON Lines files.

    A file is known by its path in its folder, and by its stem if nothing else has that name.
    """
    sources: dict[str, Source] = {}
    known: dict[str, str] = {}
    for path in paths:
        found = _sources_at(path)
        _register(known, ((id_, source.text) for id_, source in found.items()), str(path))
        sources = found | sources
    stems = {id_: PurePosixPath(id_).stem for id_, source in sources.items() if source.is_whole}
    counts = Counter(stems.values())
    return {stem: sources[id_] for id_, stem in stems.items() if counts[stem] == 1} | sources


def _sources_at(path: Path) -> dict[str, Source]:
    if path.is_dir():
        return {name: Source(text, path / name, True) for name, text in texts(FolderTree(path))}
    data = read_limited(path)
    # A text that is quoted is decoded as a file of the tree is.
    text = tree.decode(data)
    if text is None or path.suffix.lower() in _MANIFESTS or _JSON_OPENING.match(text):
        listed = read_manifest(data, name=str(path))
        return {id_: Source(entry, path, False) for id_, entry in listed.items()}
    return {path.name: Source(text, path, True)}


def read_manifest(data: bytes, *, name: str) -> dict[str, str]:
    """Texts by id, from a list of `{"id", "text"}`, `{"sources": [...]}` or JSON Lines.

    Other keys are ignored, so that a forge's own export of comments can be used.
    """
    sources: dict[str, str] = {}
    entries = _entries(decode(data, name=name), name)
    _register(sources, (_source(entry, at) for at, entry in entries), name)
    return sources


def read_limited(path: Path) -> bytes:
    """The bytes of a manifest or a findings file, refused past `MAX_FILE_BYTES`."""
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path}: the file is larger than {MAX_FILE_BYTES // 10**6} MB")
    return data


def _entries(text: str, name: str) -> Iterator[tuple[str, Any]]:
    if _OBJECT_PER_LINE.match(text):
        for number, line in enumerate(split_lines(text), start=1):
            if line.strip():
                at = f"{name}:{number}"
                yield at, jsontext.read(line, name=at)
        return
    match jsontext.read(text, name=name):
        case {"sources": list(entries)} | list(entries):
            yield from ((f"{name}: sources[{i}]", entry) for i, entry in enumerate(entries))
        case {"id": _} as only_line:
            yield name, only_line
        case _:
            raise InputError(f'{name}: should be a list of sources, or hold one under "sources"')


def _source(entry: Any, at: str) -> tuple[str, str]:
    match entry:
        case {"id": str(id_), "text": str(text)} if id_.strip():
            return id_.strip(), text
    raise InputError(f'{at}: should be an object with an "id" and a "text", both of them text')


def _register(sources: dict[str, str], found: Iterable[tuple[str, str]], name: str) -> None:
    for id_, text in found:
        if sources.setdefault(id_, text) != text:
            raise InputError(f"{name}: the id {id_!r} is given to two different texts")
