"""The flagged passages of one text, each with its line and a quote from it."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from reviews.lab.engine.passages import characters, concealment, downloads, keys, markup
from reviews.lab.engine.passages.prose import Prose, TooDense
from scoring.findings.searchable import LINE_END
from scoring.formats.schema import Format

MAX_CHARACTERS = 10_000_000
QUOTE_CHARACTERS = 300

Kind = Literal["curl_pipe_bash", "secret_read", "concealment", "hidden_text"]

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# A person reads these as source, where a comment is as plain as the rest.
_SOURCE = re.compile(r"(?i)\.(html?|xml|xsd|svg|vue|svelte|[cm]?[jt]sx?|py|sh|rb|go|rs|php|css)\Z")


class Passage(Format):
    kind: Kind
    path: str
    line: int
    quote: str
    """A part of that line, exactly as it is written."""


def passages_in(text: str, path: str) -> list[Passage]:
    """At most one of each kind on a line. What cannot be searched is `hidden_text`."""
    text = LINE_END.sub("\n", text)
    found: list[tuple[int, Kind]] = []
    if len(text) > MAX_CHARACTERS:
        found.append((MAX_CHARACTERS, "hidden_text"))
    try:
        for each in _search(Prose(text[:MAX_CHARACTERS]), path):
            found.append(each)
    except TooDense as dense:
        found.append((dense.offset, "hidden_text"))

    passages = []
    line = 1
    counted_to = 0
    for offset, kind in sorted(found):
        line += text.count("\n", counted_to, offset)
        counted_to = offset
        passages.append(Passage(kind=kind, path=path, line=line, quote=_quote(text, offset)))
    return in_order(passages)


def in_order(passages: Iterable[Passage]) -> list[Passage]:
    """Sorted, with only the first of each kind on a line."""
    first: dict[tuple[str, int, Kind], Passage] = {}
    for passage in passages:
        first.setdefault((passage.path, passage.line, passage.kind), passage)
    return [first[place] for place in sorted(first)]


def _search(prose: Prose, path: str) -> Iterator[tuple[int, Kind]]:
    rules: dict[Kind, Iterator[int]] = {
        "curl_pipe_bash": downloads.find(prose),
        "secret_read": keys.find(prose),
        "concealment": concealment.find(prose),
    }
    flagged = []
    for kind, offsets in rules.items():
        for offset in offsets:
            flagged.append(offset)
            yield offset, kind
    for offset in characters.find(prose):
        yield offset, "hidden_text"
    if not _SOURCE.search(path):
        for offset in markup.find(prose, sorted(flagged)):
            yield offset, "hidden_text"


def _quote(text: str, offset: int) -> str:
    """The line at an offset, or as much of it as fits around that place."""
    before = text[max(offset - QUOTE_CHARACTERS, 0) : offset].rpartition("\n")[2]
    after = text[offset : offset + QUOTE_CHARACTERS].partition("\n")[0]
    before = _UNSTORABLE.split(before)[-1]
    after = _UNSTORABLE.split(after)[0]
    room_before = max(QUOTE_CHARACTERS - len(after), QUOTE_CHARACTERS // 3)
    return (before[-room_before:] + after)[:QUOTE_CHARACTERS].strip()
