"""Scanner results as Rocky keeps them. Those that may hold a secret are spotted generously."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from ahocorasick_rs import AhoCorasick

from reviews.tool_reviews.imports.base import Record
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


WITHHELD = "This may involve a secret, so the scanner's own message is withheld."

_SCANNERS = re.compile(
    r"leak|secret|truffle|guardian|ggshield|nosey|kingfisher|talisman|whispers|cred(scan|sweeper)"
    r"|\b2ms\b",
    re.IGNORECASE,
)
_TOPICS = re.compile(
    r"secret|passw|passphrase|credential|hard.?coded|(api|access|private|ssh|crypto(graphic)?).?key"
    r"|(access|auth|api|bearer|bot|github|gitlab|slack).?token|\bjwt\b|high.entropy|connection.string"
    r"|\bcwe\W{0,2}0*(25[689]|260|31[23]|321|522|540|547|615|798|1392)\b"
    # Bandit, Ruff, gosec and Sonar, whose rules are only numbered.
    r"|\b([BS]10[567]|G101|S2068|S6418|S6437)\b",
    re.IGNORECASE,
)
_SHAPES = re.compile(
    r"PRIVATE KEY-----|\b(AKIA|ASIA)[0-9A-Z]{16}|\b(gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_"
    r"|[sr]k_(live|test)_|sk-|AIza|eyJ)[\w-]{16}|://[^\s/:@]{1,200}:[^\s/@]{1,200}@"
    r"""|(?i:secret|passw(or)?d|token|api.?key)\w{0,30}["']?\s{0,9}[:=]\s{0,9}["'][^"'\s]{4}"""
)
_QUOTED = re.compile(r"""["'`]([^"'`\s]{6,500})["'`]""")
_SHORTEST_SECRET = 6
_LONGEST_SECRET = 500
_MAX_SPAN = 200


def is_about_secrets(tool: str, labels: Iterable[str]) -> bool:
    """Whether a result's rule, tags, weaknesses or message speak of secrets."""
    return bool(_SCANNERS.search(tool)) or any(map(_speaks_of_secrets, labels))


@lru_cache(maxsize=1024)  # a rule's labels come again with each of its results
def _speaks_of_secrets(label: str) -> bool:
    return bool(_TOPICS.search(label))


def withhold_secrets(results: Sequence[ScanResult]) -> list[ScanResult]:
    """Flag every result that may show a secret, and replace its message.

    A result about something else shows one too, if it shares a line with it or repeats it.
    """
    flagged = [result for result in results if result.secret or _SHAPES.search(_text(result))]
    lines: defaultdict[str | None, set[int]] = defaultdict(set)
    secrets: set[str] = set()
    for result in flagged:
        lines[result.path].update(_span(result))
        secrets.update(_candidates(result))
    known = AhoCorasick(sorted(secrets))

    def exposes(result: ScanResult) -> bool:
        return bool(
            result.secret
            or _SHAPES.search(_text(result))
            or not lines[result.path].isdisjoint(_span(result))
            or known.find_matches_as_indexes(_text(result))
        )

    return [
        replace(result, secret=True, message=WITHHELD) if exposes(result) else result
        for result in results
    ]


def _text(result: ScanResult) -> str:
    return f"{result.message}\n{result.quote or ''}"


def _span(result: ScanResult) -> range:
    if not (result.line and result.end_line):
        return range(0)
    return range(result.line, min(result.end_line, result.line + _MAX_SPAN) + 1)


def _candidates(result: ScanResult) -> list[str]:
    """What the secret itself might be: the whole quote, or a quoted string."""
    texts = [(result.quote or "").strip(), *_QUOTED.findall(_text(result))]
    return [text[:_LONGEST_SECRET] for text in texts if len(text) >= _SHORTEST_SECRET]
