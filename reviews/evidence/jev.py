"""Findings suggested by TypeSafe's Jev model. Needs the `jev` extra.

Code picks the sentences and the model only answers fixed questions about them, so it cannot
invent a quote.
"""

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import groupby
from typing import Any

import typesafe_sdk as sdk

from scoring.exact import round_half_up
from scoring.findings.claims import SuggestedClaim, all_claims
from scoring.findings.tree import Tree
from scoring.formats import InputError

MODEL = "jev-1.13.0"
KINDS = ("repo", "docs")
THRESHOLD = 0.5
TIMEOUT_SECONDS = 60
# With their questions, this many of the longest sentences come to about 40,000 characters.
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


def connect() -> sdk.TypeSafeClient:
    """A client for the key in `TYPESAFE_API_KEY`. Raises `InputError` without one."""
    try:
        return sdk.TypeSafeClient(timeout=TIMEOUT_SECONDS, compression=False)
    except sdk.TypeSafeError:
        raise InputError("set TYPESAFE_API_KEY to your own TypeSafe API key") from None


def discover(tree: Tree, kind: str, client: sdk.TypeSafeClient) -> dict[str, Any]:
    """A findings file, as JSON data, of the claims in a tree's prose that the model doubts.

    Raises `InputError` rather than return a result that was not fully checked.
    """
    if kind not in KINDS:
        raise InputError(f"Jev audits the target kinds {' and '.join(KINDS)}, not {kind!r}")
    findings: list[dict[str, Any]] = []
    files_read = []
    for path, group in groupby(all_claims(tree), key=lambda claim: claim.passage.name):
        files_read.append(path)
        claims = list(group)
        for start in range(0, len(claims), SENTENCES_PER_REQUEST):
            findings.extend(_ask(client, path, claims[start : start + SENTENCES_PER_REQUEST]))
    if not files_read:
        raise InputError("no README or docs with a claim was found, so there is nothing to ask Jev")
    return {
        "version": 2,
        "target_kind": kind,
        "audit": {
            "files_read": files_read,
            "notes": f"Model-suggested by {MODEL}, which saw these files' claims and no code.",
        },
        "findings": [{"id": f"jev-{n}", **finding} for n, finding in enumerate(findings, start=1)],
    }


def _ask(
    client: sdk.TypeSafeClient, path: str, claims: Sequence[SuggestedClaim]
) -> Iterator[dict[str, Any]]:
    named = {f"s{number}": claim for number, claim in enumerate(claims, start=1)}
    sentences = {name: claim.plain for name, claim in named.items()}
    questions = {key: question for name in named for key, question in _questions(name).items()}
    try:
        response = client.system_one({"file": path, "sentences": sentences}, questions, model=MODEL)
    except sdk.TypeSafeError as error:
        raise InputError(f"{path}: the request to Jev failed: {error}") from None
    for name, claim in named.items():
        if finding := _judge(response, name, claim):
            yield finding


def _questions(name: str) -> Mapping[str, sdk.Question]:
    sentence = f"`sentences.{name}`"
    return {
        f"{name}_keep": sdk.Noul(
            instructions=f"Should an audit of this software report {sentence} as a likely defect?"
        ),
        f"{name}_type": sdk.Choice(instructions=f"What is wrong with {sentence}?", criteria=TYPES),
        f"{name}_confidence": sdk.Score(
            instructions=f"How well founded is a doubt about {sentence}?", criteria=LEVELS
        ),
    }


def _judge(
    response: sdk.SystemOneResponse, name: str, claim: SuggestedClaim
) -> dict[str, Any] | None:
    """The finding that the answers about one sentence amount to, if any."""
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
    return {
        "type": type_.choice,
        "title": f"Model-suggested: {TITLES[type_.choice]}",
        "path": at,
        "quote": claim.passage.span.text,
        "target": "readme",
        "claim": claim.plain,
        "confidence": Decimal(f"{min(shares):.2f}"),
    }
