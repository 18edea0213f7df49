"""Scanner results as Rocky keeps them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from reviews.evidence.readers.base import Record
from reviews.tool_reviews.imports.sarif.log import Level
from scoring.formats import jsontext


@dataclass(frozen=True, kw_only=True)
class ScanResult(Record):
    tool: str
    rule: str
    level: Level
    message: str
    path: str | None
    line: int | None
    end_line: int | None
    column: int | None
    quote: str | None
    quote_from: Literal["snippet", "lines"] | None  # the scanner's own text, or the snapshot's
    secret: bool  # its lines may hold a secret, and must not be published
    note: str | None = None  # why it has no place in the snapshot
    fingerprint: str = ""


def fingerprinted(results: Iterable[ScanResult]) -> Iterator[ScanResult]:
    """Give each result a name that is unique, and the same when the scan is run again.

    No quote goes into it: a short password could be guessed back from its hash.
    """
    seen: Counter[str] = Counter()
    for result in results:
        key = jsontext.canonical(
            [result.tool, result.rule, result.path, result.line, result.column, result.message]
        )
        seen[key] += 1
        yield replace(result, fingerprint=jsontext.sha256(f"{key}{seen[key]}")[:20])
