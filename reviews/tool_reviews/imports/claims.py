"""A table of claims, as people and spreadsheets save it."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal, cast

from reviews.evidence.readers.delimited import DELIMITERS, MAX_LENGTH, Heading, find_heading
from reviews.tool_reviews.content import Json, ReviewContent, paths
from reviews.tool_reviews.imports.base import File, ImportFormat, Importing, Reading, Record
from reviews.tool_reviews.imports.matching import digest, matched
from scoring.findings.locators import parse_locator
from scoring.findings.matching import FIRST
from scoring.findings.normalise import normalise
from scoring.formats import InputError
from scoring.scorecard.fields import MAX_ROWS
from scoring.scorecard.wording import count

COLUMNS = ("claim", "path", "quote", "outcome", "observed")

Outcome = Literal["hit", "partly", "miss"]
_OUTCOMES: dict[str, Outcome | None] = {
    "hit": "hit",
    "partly": "partly",
    "miss": "miss",
    "untested": None,
    "": None,
}
# A table copied from a chat keeps its code fence. The opening one passes for a title.
_CLOSING_FENCE = re.compile(r"(?<=[\r\n])```\s*\Z")


@dataclass(frozen=True, kw_only=True)
class Claim(Record):
    text: str
    path: str | None
    quote: str | None
    outcome: Outcome | None
    observed: str | None


@dataclass(frozen=True, kw_only=True)
class ClaimsReading(Reading):
    format: Literal["claims"] = "claims"
    claims: tuple[Claim, ...]
    warnings: tuple[str, ...]

    @property
    def summary(self) -> str:
        return f"{count(len(self.claims), 'claim')}."

    def cautions(self, importing: Importing) -> list[str]:
        content = cast(ReviewContent, importing.draft.data())
        return [
            f"You changed the quote of “{old.get('text', '')}”, so the sheet’s does not replace it."
            for row, old in _recognised(content, self)
            if old and row["quote"] and _corrected(old, row).get("quote") != row["quote"]
        ]

    def applied_to(self, content: ReviewContent, importing: Importing) -> ReviewContent:
        return with_claims(content, self, importing.source)


def _likeness(header: Heading) -> tuple[bool, bool, int]:
    known = [name for name in _names(header.names) if name in COLUMNS]
    return "claim" in known, _is_meant_for_claims(header), len(known)


def _is_meant_for_claims(header: Heading) -> bool:
    names = set(_names(header.names))
    return "claim" in names or {"path", "quote"} <= names


def read_claims(text: str, header: Heading, name: str) -> ClaimsReading:
    if "claim" not in header.names:
        raise InputError(f"{name}: line {header.line}: no column is headed 'claim'")
    for column in COLUMNS:
        if header.names.count(column) > 1:
            raise InputError(f"{name}: line {header.line}: the column {column!r} appears twice")
    rows = list(_rows(_CLOSING_FENCE.sub("", text), header, name))
    if not rows:
        raise InputError(f"{name}: there are no claims under the header on line {header.line}")
    # People leave off empty cells, so a short row is suspect only as the one, unfinished, last row.
    short = [line for line, cells in rows if len(cells) < len(header.names)]
    if short == [rows[-1][0]] and not text.endswith(("\n", "\r")):
        raise InputError(
            f"{name}: line {short[0]} stops before its last column; the file may be cut off. "
            "If it is whole, end it with a line break"
        )
    unknown = ", ".join(repr(column) for column in header.names if column not in ("", *COLUMNS))
    return ClaimsReading(
        claims=tuple(_claim(cells, header, f"{name}: line {line}") for line, cells in rows),
        warnings=(f"These columns were not read: {unknown}.",) if unknown else (),
    )


def _rows(text: str, header: Heading, name: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold something, each with the line on which it starts."""
    body = islice(_lines(text), header.line, None)
    reader = csv.reader(body, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)) and _names(cells) != header.names:
                yield line, [cell.strip() for cell in cells]
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        if "end of data" in str(error):
            cause = "a quotation mark is never closed; the file may be cut off"
        elif "field limit" in str(error):
            cause = f"a cell is longer than {csv.field_size_limit():,} characters"
        else:
            cause = 'text follows a closing quotation mark; inside a quoted cell, write " as ""'
        raise InputError(f"{name}: line {line}: {cause}") from None


def _claim(cells: list[str], header: Heading, at: str) -> Claim:
    # A spreadsheet may pad the header with empty cells.
    width = max(index for index, column in enumerate(header.names, start=1) if column)
    if any(cells[width:]):
        raise InputError(
            f"{at} has more cells than the header; "
            f"put quotation marks around text that holds {header.delimiter!r}"
        )
    row = dict(zip(header.names, cells, strict=False))
    if not row.get("claim"):
        raise InputError(f"{at}: the claim is empty")
    outcome = row.get("outcome", "")
    if outcome.lower() not in _OUTCOMES:
        raise InputError(f"{at}: the outcome {outcome[:50]!r} should be hit, partly, miss or empty")
    return Claim(
        text=row["claim"],
        path=row.get("path") or None,
        quote=row.get("quote") or None,
        outcome=_OUTCOMES[outcome.lower()],
        observed=row.get("observed") or None,
    )


def _lines(text: str) -> Iterator[str]:
    return io.StringIO(text, newline=None)


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def with_claims(content: ReviewContent, reading: ClaimsReading, source: str) -> ReviewContent:
    """Add new claims and correct known ones, keeping whatever an editor typed or changed."""
    if len(reading.claims) > MAX_ROWS:
        raise InputError(
            f"A review holds at most {MAX_ROWS:,} claims, not {len(reading.claims):,}."
        )
    claims = {claim["id"]: claim for claim in content.get("claims", [])}
    ids = {}
    fresh = paths.new_ids(content, "claims")
    for row, old in _recognised(content, reading):
        claim = _corrected(old, row) if old else row | {"id": next(fresh)}
        claims[claim["id"]] = claim
        ids[row["identity"]] = claim["id"]
    typed = {c.get("claim") for c in content.get("claim_checks", []) if "source" not in c}
    checks = []
    for line in reading.claims:
        key = ids[_identity(line.text)]
        if line.outcome and key not in typed:
            said = line.observed or ""
            checks.append(
                {"claim": key, "outcome": line.outcome, "observed": said, "source": source}
            )
    lists = {a["sha256"] for a in content.get("attachments", []) if a["format"] == "claims"}
    old_checks = content.get("claim_checks", [])
    listed = set(ids.values())
    # This sheet's checks replace those that any sheet gave for the same claims.
    kept = [c for c in old_checks if not (c.get("source") in lists and c.get("claim") in listed)]
    same = [c for c in old_checks if c.get("source") == source]
    unchanged = len(kept) + len(same) == len(old_checks) and len(same) == len(checks)
    checks = old_checks if unchanged else kept + checks
    return content | {"claims": list(claims.values()), "claim_checks": checks}


def _recognised(content: ReviewContent, reading: ClaimsReading) -> list[tuple[Json, Json | None]]:
    """Each claim of the sheet once, with the review's claim of the same words or the same quote."""
    rows: dict[str, Json] = {}
    for line in reading.claims:
        said = {"text": line.text, "path": line.path or "", "quote": line.quote or ""}
        rows.setdefault(key := _identity(line.text), said | {"identity": key})
    keys = [lambda row: row.get("identity"), lambda row: _identity(row.get("text", "")), _quoting]
    known = matched(list(rows.values()), content.get("claims", []), keys)
    return [(row, known.get(index)) for index, row in enumerate(rows.values())]


def _corrected(old: Json, new: Json) -> Json:
    # The wording of a claim that no sheet brought is the editor's.
    mended = old.get("mended", "" if "identity" in old else "text")
    theirs = {key: value for key, value in new.items() if value and key not in mended.split()}
    return cast(Json, old | theirs | {"mended": mended})


def _identity(text: str) -> str:
    # It is stored, so it stays the same whatever matching becomes.
    return digest(normalise(text, FIRST))


def _quoting(row: Json) -> tuple[str, str] | None:
    quote = normalise(row.get("quote", ""))
    return (parse_locator(row.get("path", "")).name, quote) if quote else None


def _read(file: File) -> ClaimsReading | None:
    if file.opening == "{":
        return None
    header = find_heading(
        _lines(file.text),
        delimiters=lambda line: DELIMITERS if len(line) <= MAX_LENGTH else (),
        rank=_likeness,
    )
    if header is None or not _is_meant_for_claims(header):
        return None
    return read_claims(file.text, replace(header, names=_names(header.names)), file.name)


FORMAT = ImportFormat("claims", "a CSV file with a 'claim' column", _read, tab="claims")
