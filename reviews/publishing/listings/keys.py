"""The sort keys and filters that a listing is found by."""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import combinations, product, starmap

Filter = tuple[str, str]

UNSCORED_RANK = 101
SUBJECTS = ("package", "repository")

_SPAN = 2**40


def facets(filters: Sequence[Filter]) -> list[Filter]:
    """The facet rows of a review that matches these filters.

    There is one for every combination of those that are not tags, the empty one too, so any choice
    of them is one index range. Tags may be many: each has a row, and one with each other filter.
    A subject has few reviews, so its own row is enough.
    """
    single = [facet for facet in filters if facet[0] not in ("tag", *SUBJECTS)]
    subjects = [facet for facet in filters if facet[0] in SUBJECTS]
    tags = [facet for facet in filters if facet[0] == "tag"]
    chosen = (c for size in range(len(single) + 1) for c in combinations(single, size))
    return [*map(combined, chosen), *tags, *subjects, *starmap(paired, product(tags, single))]


def paired(tag: Filter, other: Filter) -> Filter:
    return f"tag {other[0]}", token(tag) + other[1]


def combined(filters: Iterable[Filter]) -> Filter:
    # Only the category can hold the separator, and it sorts first, so no two are spelt alike.
    ordered = sorted(filters)
    return " ".join(kind for kind, _ in ordered), "|".join(value for _, value in ordered)


def by_score(score: int | None, publication_id: int) -> tuple[int, int]:
    """Unique keys for best first and worst first. Ties go newest first, and the unscored last."""
    age = _SPAN - 1 - publication_id
    ranks = (UNSCORED_RANK, UNSCORED_RANK) if score is None else (100 - score, score)
    return ranks[0] * _SPAN + age, ranks[1] * _SPAN + age


def at_least(score: int) -> dict[str, tuple[int, int]]:
    """For each order, the half-open range of keys that this score or a higher one has."""
    return {"best": (0, (101 - score) * _SPAN), "worst": (score * _SPAN, UNSCORED_RANK * _SPAN)}


def exactly(score: int) -> tuple[int, int]:
    """The half-open range of best-first keys that have this score."""
    return (100 - score) * _SPAN, (101 - score) * _SPAN


def token(facet: Filter) -> str:
    """A facet as a search word, so that one index answers a search and its filters together."""
    return "f0" + hashlib.sha256(":".join(facet).encode()).hexdigest()[:14]
