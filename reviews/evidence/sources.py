"""Texts that can be quoted but are not in the tree: prompts, review comments, a diff."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from reviews.evidence.tree import FolderTree
from scoring.findings.searchable import split_lines
from scoring.findings.sweep import texts
from scoring.formats import InputError, jsontext
from scoring.formats.text import decode

MAX_FILE_BYTES = 50_000_000

_OBJECT_PER_LINE = re.compile(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{")


def load_sources(paths: Iterable[Path]) -> dict[str, str]:
    """Texts by id, from folders, JSON manifests and JSON Lines files.

    A file in a folder is known by its relative path, and by its stem if nothing else has that name.
    """
    sources: dict[str, str] = {}
    files: list[str] = []
    for path in paths:
        if path.is_dir():
            found = dict(texts(FolderTree(path)))
            files.extend(found)
        else:
            found = read_manifest(read_limited(path), name=str(path))
        _register(sources, found.items(), str(path))
    stems = {file: PurePosixPath(file).stem for file in files}
    counts = Counter(stems.values())
    return {stem: sources[file] for file, stem in stems.items() if counts[stem] == 1} | sources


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
