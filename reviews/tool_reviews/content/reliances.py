"""What rests on what in a review: claims on quotes, checks on claims, and answers on both."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import partial

from reviews.publishing.content.grounds import Reliance
from reviews.publishing.content.outline import join
from reviews.tool_reviews.content import ReviewContent, origins, paths
from scoring.formats import jsontext

_CLAIM = "A claim was written for the quote {then}, which is now {now}. Reword the claim to match."
_CHECKS = "A claim was checked as {then}, and now says {now}. Check it again."
# The lab's checks are written in its protocol, so running that again does not write them anew.
_OF_THE_LAB = "lab"


def of(
    content: ReviewContent, in_the_lab: Collection[str], quote_stands: Callable[[str], bool]
) -> Iterator[Reliance]:
    """`in_the_lab` has the ids of the claims that the lab checks. `quote_stands` takes one's id."""
    checks = defaultdict(set)
    for check in origins.split(content, "claim_checks"):
        words = _OF_THE_LAB if check.from_the_lab else jsontext.canonical(check.value)
        checks[check.value.get("claim")].add(words)
    for key in in_the_lab:
        checks[key].add(_OF_THE_LAB)

    for claim in content.get("claims", []):
        key = claim["id"]
        text = claim.get("text", "")
        if text:
            field = join("claims", key, "text")
            quote = claim.get("quote", "")
            yield Reliance(
                field, frozenset([text]), quote, _CLAIM, is_sure=partial(quote_stands, key)
            )
        if key in checks:
            yield Reliance(join("checks", key), frozenset(checks[key]), text, _CHECKS)

    for reply in content.get("replies", []):
        wording = _wording(content, reply.get("about"), reply.get("key"))
        yield Reliance(join("replies", reply["id"]), frozenset([reply["id"]]), wording)


def removed_claims(before: ReviewContent, after: ReviewContent) -> set[str]:
    old, new = ({claim["id"] for claim in each.get("claims", [])} for each in (before, after))
    return old - new


def without_orphaned_checks(before: ReviewContent, after: ReviewContent) -> ReviewContent:
    """A check belongs to its claim, and leaves with it."""
    for key in removed_claims(before, after):
        after = paths.put(after, join("checks", key), None)
    return after


def _wording(content: ReviewContent, about: str | None, key: str | None) -> str:
    if about == "claim":
        return next((c.get("text", "") for c in content.get("claims", []) if c["id"] == key), "")
    imported = content.get("frozen_evidence", {}).get("audit", {}).get("findings", [])
    titles: dict[str, str] = {each["id"]: each.get("title", "") for each in imported}
    titles.update((each["id"], each.get("title", "")) for each in content.get("findings", []))
    return titles.get(key or "", "")
