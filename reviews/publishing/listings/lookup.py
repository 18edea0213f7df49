"""The readers' queries, in SQL: building them through the ORM costs more than running them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

from django.db import connection
from django.db.models import Model

from reviews.models import Listing
from reviews.publishing.listings import keys, words
from reviews.publishing.listings.query import Query

PAGE_SIZE = 25
SEARCH_DEPTH = 300
HIGH_SCORE = 85
SAMPLE = 20

Column = Literal["card", "score_json", "summary_json", "comparable"]


@dataclass(frozen=True)
class Page:
    items: list[str]
    after: int | None
    """What to ask for to get the next page, if there is one."""


def find(slug: str, *columns: str, model: type[Model] = Listing) -> tuple[Any, ...] | None:
    """One listing's columns, followed by whether it was retracted."""
    sql = f"SELECT {', '.join(columns)}, retracted FROM {model._meta.db_table} WHERE slug = %s"
    return next(iter(_rows(sql, [slug])), None)


def among(slugs: Sequence[str], column: Column) -> dict[str, str]:
    """One column of those of these reviews that are live."""
    where = f"slug IN ({', '.join(['%s'] * len(slugs))}) AND NOT retracted"
    return dict(_rows(f"SELECT slug, {column} FROM reviews_listing WHERE {where}", [*slugs]))


def page(query: Query, column: Column, size: int = PAGE_SIZE) -> Page:
    """One page of the reviews that match a query."""
    return _search(query, column, size) if query.text else _browse(query, column, size)


def cards(query: Query) -> Page:
    """A search that asks nothing of a review's own filters or score finds every kind."""
    if query.text and query == Query(query.text, after=query.after):
        return _search(query, None, PAGE_SIZE)
    return page(query, "card")


def categories() -> tuple[str, ...]:
    """The categories in use. Each is one step through the index, however many reviews it has."""
    first = "SELECT min(value) FROM reviews_facet WHERE kind = 'category'"
    sql = (
        f"WITH RECURSIVE found (name) AS (SELECT ({first}) UNION ALL "
        f"SELECT ({first} AND value > name) FROM found WHERE name IS NOT NULL) "
        "SELECT name FROM found WHERE name IS NOT NULL"
    )
    return tuple(name for (name,) in _rows(sql, []))


def _browse(query: Query, column: Column, size: int) -> Page:
    key = "listing_id" if query.order == "newest" else query.order
    order = f"{key} DESC" if query.order == "newest" else key
    where, params = _matching(query, key)
    if query.after is not None:
        where += f" AND {key} {'<' if query.order == 'newest' else '>'} %s"
        params.append(query.after)

    first = f"SELECT listing_id, {key} AS place FROM reviews_facet f WHERE {where}"
    limit = f"LIMIT {size + 1}"
    if query.min_score is None:
        found = f"{first} ORDER BY {order} {limit}"
    elif query.order == "newest" and query.min_score >= HIGH_SCORE:
        # Few reviews may score this high, so take the newest of each score and not scan for them.
        each = f"SELECT * FROM ({first} AND best >= %s AND best < %s ORDER BY best {limit}) s"
        scores = range(query.min_score, 101)
        found = f"{' UNION ALL '.join([each] * len(scores))} ORDER BY place DESC {limit}"
        params = [value for score in scores for value in (*params, *keys.exactly(score))]
    else:
        # An expression hides the score from the planner, which should walk the other index.
        by = "best + 0" if query.order == "newest" else key
        found = f"{first} AND {by} >= %s AND {by} < %s ORDER BY {order} {limit}"
        params += keys.at_least(query.min_score)["worst" if by == "worst" else "best"]

    rows = _rows(
        f"SELECT (SELECT {column} FROM reviews_listing WHERE publication_id = listing_id), place "
        f"FROM ({found}) found",
        params,
    )
    rows.sort(key=lambda row: row[1], reverse=query.order == "newest")
    return Page([row[0] for row in rows[:size]], rows[size - 1][1] if rows[size:] else None)


def _matching(query: Query, key: str) -> tuple[str, list[Any]]:
    """The facet rows to walk. Only a subject or a tag beside other filters needs more than one."""
    where = "kind = %s AND value = %s"
    if subject := next((facet for facet in query.filters if facet[0] in keys.SUBJECTS), None):
        # It has few reviews, so each of them is simply checked against every other filter.
        others = [facet for facet in query.filters if facet != subject]
        check = f" AND EXISTS (SELECT 1 FROM reviews_facet WHERE {where} AND {key} = f.{key})"
        return where + check * len(others), list(chain(subject, *others))
    tag = next((facet for facet in query.filters if facet[0] == "tag"), None)
    others = [facet for facet in query.filters if facet != tag]
    rest = keys.combined(others)
    if not (tag and others):
        return where, [*(tag or rest)]
    walked, *needed = [keys.paired(tag, each) for each in others]
    if not needed:
        return where, [*walked]
    # These are asked once, and spare the walk if two of the filters never go together.
    exists = f" AND EXISTS (SELECT 1 FROM reviews_facet WHERE {where}"
    sql = where + f"{exists})" * (len(needed) + 1) + f"{exists} AND {key} = f.{key})"
    return sql, list(chain(walked, *needed, rest, rest))


def _search(query: Query, column: Column | None, size: int) -> Page:
    """Rank only the newest matches: ranking all of a common word's grows with the site."""
    if not (wanted := words.asked(query.text)):
        return Page([], None)
    source, params = _common_matches(query, wanted) or _matches(query, wanted, column)
    if query.min_score is not None:
        source += " WHERE best >= %s AND best < %s"
        params += keys.at_least(query.min_score)["best"]
    order = "unnamed, id DESC" if query.order == "newest" else query.order
    start = min(query.after or 0, SEARCH_DEPTH)
    table = "reviews_listing" if column else "reviews_entry"
    rows = _rows(
        f"SELECT (SELECT {column or 'card'} FROM {table} WHERE publication_id = id) FROM "
        f"(SELECT *, replace(name, %s, '') = name AS unnamed FROM {source} "
        f"ORDER BY {order} LIMIT {size + 1} OFFSET {start}) shown ORDER BY {order}",
        [words.squeezed(query.text), *params],
    )
    return Page([row[0] for row in rows[:size]], start + size if rows[size:] else None)


def _matches(query: Query, wanted: list[str], column: Column | None) -> tuple[str, list[Any]]:
    """The SQL for a search through the full-text index, which has the filters as words."""
    wanted = [*wanted, *map(keys.token, [*query.filters, ("kind", "review")] if column else [])]
    if connection.vendor == "postgresql":
        ids = "SELECT publication_id FROM reviews_entry WHERE search @@ %s::tsquery ORDER BY 1 DESC"
        asked = _tsquery(wanted)
    else:
        ids = "SELECT rowid FROM reviews_search(%s) ORDER BY rowid DESC"
        asked = " ".join(f'"{word}"' for word in wanted)
    source = ", best, worst FROM reviews_entry JOIN reviews_listing USING (publication_id)"
    return (
        f"(SELECT publication_id AS id, name{source if column else ' FROM reviews_entry'} "
        f"WHERE publication_id IN ({ids} LIMIT {SEARCH_DEPTH})) found"
    ), [asked]


def _common_matches(query: Query, wanted: list[str]) -> tuple[str, list[Any]] | None:
    """The SQL for a search that walks the filters' rows, if the words are common in them.

    PostgreSQL's search index cannot stop at the newest matches, as SQLite's can.
    """
    if connection.vendor != "postgresql" or not query.filters:
        return None
    where, params = _matching(query, "listing_id")
    asked = _tsquery(wanted)
    # OFFSET keeps the planner from starting with the search index.
    having = (
        "LATERAL (SELECT name FROM reviews_entry "
        "WHERE publication_id = f.listing_id AND search @@ %s::tsquery OFFSET 0) entry"
    )
    newest = f"WHERE {where} ORDER BY listing_id DESC LIMIT"
    sample = f"(SELECT listing_id FROM reviews_facet f {newest} {SAMPLE}) f"
    if _rows(f"SELECT count(*) FROM {sample}, {having}", [*params, asked])[0][0] < SAMPLE // 4:
        return None
    walk = f"SELECT listing_id AS id, name, best, worst FROM reviews_facet f, {having}"
    return f"({walk} {newest} {SEARCH_DEPTH}) found", [asked, *params]


def _tsquery(wanted: list[str]) -> str:
    return " & ".join(f"'{word}'" for word in wanted)


def _rows(sql: str, params: list[Any]) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return list(cursor.fetchall())
