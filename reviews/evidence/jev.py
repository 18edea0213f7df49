"""Findings suggested by TypeSafe's Jev model. Needs the `jev` extra.

Code picks the sentences and the model only answers fixed questions about them, so it cannot
invent a quote.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import typesafe_sdk as sdk
from platformdirs import user_cache_path
from pydantic import TypeAdapter

from scoring.exact import round_half_up
from scoring.findings.claim_files import is_main_readme
from scoring.findings.claims import SuggestedClaim, all_claims
from scoring.findings.prose import sentences
from scoring.findings.searchable import Span
from scoring.findings.tree import Tree
from scoring.formats import InputError

MODEL = "jev-1.13.0"
KINDS = ("repo", "docs")
THRESHOLD = 0.5
TIMEOUT_SECONDS = 60
# The SDK's own policy gives up after 30 seconds, before a limit for each minute has lifted.
RETRY = sdk.RetryPolicy(max_retries=7, backoff_max=30, timeout=180)
CONTEXT_LENGTH = 200
# With context and questions, this many of the longest sentences come to about 60,000 characters.
SENTENCES_PER_REQUEST = 40

TYPES = {
    "wrong_claim": "It states something false or overstated",
    "missing_feature": "It promises a feature that is probably absent",
    "security_issue": "It describes or advises something unsafe",
    "bug": "It describes behaviour that is faulty",
    "breaking_bug": "It describes something that cannot work at all",
}
TITLES = {
    "wrong_claim": "this claim may be false",
    "missing_feature": "this feature may be missing",
    "security_issue": "this may be unsafe",
    "bug": "this behaviour may be faulty",
    "breaking_bug": "this may not work at all",
}
LEVELS = ("A guess", "Plausible", "Evident from the text")
MIDDLE_LEVEL = 1


@dataclass(frozen=True)
class _Doubt:
    type: str
    confidence: Decimal


_SAVED = TypeAdapter(list[_Doubt | None])


@dataclass(frozen=True)
class _Request:
    claims: Mapping[str, SuggestedClaim]
    state: dict[str, Any]

    @property
    def questions(self) -> dict[str, sdk.Question]:
        questions: dict[str, sdk.Question] = {}
        for name in self.claims:
            questions |= _questions(name)
        return questions

    @property
    def saved(self) -> Path:
        """Where the answers to exactly this request are kept."""
        digest = hashlib.sha256(ascii((MODEL, self.state, self.questions)).encode()).hexdigest()
        return user_cache_path("rocky") / "jev" / f"{digest}.json"


def connect() -> sdk.TypeSafeClient:
    """A client for the key in `TYPESAFE_API_KEY`. Raises `InputError` without one."""
    try:
        return sdk.TypeSafeClient(timeout=TIMEOUT_SECONDS, retry=RETRY, compression=False)
    except sdk.TypeSafeError:
        raise InputError("set TYPESAFE_API_KEY to your own TypeSafe API key") from None


def discover(tree: Tree, kind: str, client: sdk.TypeSafeClient) -> dict[str, Any]:
    """A findings file, as JSON data, of the claims in a tree's prose that the model doubts.

    Raises `InputError` rather than return a result that was not fully checked.
    """
    if kind not in KINDS:
        raise InputError(f"Jev audits the target kinds {' and '.join(KINDS)}, not {kind!r}")
    claims = list(all_claims(tree))
    if not claims:
        raise InputError("no README or docs with a claim was found, so there is nothing to ask Jev")
    requests = list(_requests(tree, claims))
    findings = []
    for request in requests:
        for claim, doubt in zip(request.claims.values(), _doubts(client, request), strict=True):
            if doubt:
                findings.append(_finding(claim, doubt))
    # The run is whole, so the answers that were saved for a retry can go.
    for request in requests:
        with suppress(OSError):
            request.saved.unlink()
    files_read = list(dict.fromkeys(claim.passage.name for claim in claims))
    return {
        "version": 2,
        "target_kind": kind,
        "audit": {
            "files_read": files_read,
            "notes": f"Model-suggested by {MODEL}, which saw these files' claims and no code.",
        },
        "findings": [{"id": f"jev-{n}", **finding} for n, finding in enumerate(findings, start=1)],
    }


def _requests(tree: Tree, claims: Sequence[SuggestedClaim]) -> Iterator[_Request]:
    # A README's first claim says what the project is.
    opening = claims[0].plain if is_main_readme(claims[0].passage.name) else ""
    for path, group in groupby(claims, key=lambda claim: claim.passage.name):
        contexts = _contexts(path, tree.text(path) or "")
        left = iter(group)
        while batch := list(islice(left, SENTENCES_PER_REQUEST)):
            named = {f"s{number}": claim for number, claim in enumerate(batch, start=1)}
            state = {
                "project": opening[:CONTEXT_LENGTH],
                "file": path,
                "sentences": {name: claim.plain for name, claim in named.items()},
                "context": {name: contexts[claim.passage.span] for name, claim in named.items()},
            }
            yield _Request(named, state)


def _contexts(path: str, text: str) -> dict[Span, dict[str, str]]:
    """Each sentence's headings, and the sentence before it, to which "it" or "this" may refer."""
    contexts = {}
    before = ""
    for sentence in sentences(text, rst=Path(path.lower()).suffix in {".rst", ".txt", ""}):
        section = " > ".join(sentence.headings)
        contexts[sentence.span] = {"section": section[-CONTEXT_LENGTH:], "before": before}
        before = sentence.plain[:CONTEXT_LENGTH]
    return contexts


def _doubts(client: sdk.TypeSafeClient, request: _Request) -> list[_Doubt | None]:
    """Ask the model about each claim. Answers cost money, so they are saved until the run ends."""
    with suppress(OSError, ValueError):
        return _SAVED.validate_json(request.saved.read_bytes())
    try:
        response = client.system_one(request.state, request.questions, model=MODEL)
    except sdk.TypeSafeError as error:
        raise InputError(
            f"{request.state['file']}: the request to Jev failed: {error}. "
            "Running this again asks only what is still unanswered"
        ) from None
    doubts = [_judge(response, name, claim) for name, claim in request.claims.items()]
    with suppress(OSError):
        request.saved.parent.mkdir(parents=True, exist_ok=True)
        request.saved.write_bytes(_SAVED.dump_json(doubts))
    return doubts


def _questions(name: str) -> Mapping[str, sdk.Question]:
    sentence = f"`sentences.{name}` (read in `context.{name}`)"
    return {
        f"{name}_keep": sdk.Noul(
            instructions=f"Should an audit of this software report {sentence} as a likely defect?"
        ),
        f"{name}_type": sdk.Choice(instructions=f"What is wrong with {sentence}?", criteria=TYPES),
        f"{name}_confidence": sdk.Score(
            instructions=f"How well founded is a doubt about {sentence}?", criteria=LEVELS
        ),
    }


def _judge(response: sdk.SystemOneResponse, name: str, claim: SuggestedClaim) -> _Doubt | None:
    """Turn the answers about one sentence into a doubt, or None."""
    at = claim.passage.locator
    try:
        keep = response.nouls[f"{name}_keep"]
        type_ = response.choices[f"{name}_type"]
        level = response.scores[f"{name}_confidence"]
    except KeyError as missing:
        raise InputError(f"{at}: Jev did not answer the question {missing}") from None
    if type_.choice not in TYPES:
        raise InputError(f"{at}: Jev chose {type_.choice!r}, which is not a type of finding")
    shares = (keep.noul, type_.confidence, level.confidence)
    if not all(0 <= share <= 1 for share in (*shares, level.score / (len(LEVELS) - 1))):
        raise InputError(f"{at}: Jev answered with a number that is out of range")
    # The score is an average over the levels, so a clear "Plausible" may come as 0.98.
    if min(shares) < THRESHOLD or round_half_up(Decimal(level.score)) < MIDDLE_LEVEL:
        return None
    return _Doubt(type_.choice, Decimal(f"{min(shares):.2f}"))


def _finding(claim: SuggestedClaim, doubt: _Doubt) -> dict[str, Any]:
    return {
        "type": doubt.type,
        "title": f"Model-suggested: {TITLES[doubt.type]}",
        "path": claim.passage.locator,
        "quote": claim.passage.span.text,
        "target": "readme",
        "claim": claim.plain,
        "confidence": doubt.confidence,
    }
