"""Comparisons, a category's table, choosing what to compare, and the round-ups' list."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import urlencode

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.views.decorators.http import require_safe

from reviews.models import RoundupListing
from reviews.publishing.listings import lookup
from reviews.publishing.listings.query import MAX_TEXT, Query
from reviews.publishing.pages import shell
from reviews.publishing.pages.responses import serve
from reviews.roundups.pages.columns import Column
from reviews.roundups.pages.table import MOST_WEIGHT, Table, weights_in
from reviews.tool_reviews.pages.views import asked_for
from scoring.formats import InputError
from scoring.scorecard.wording import SUBSCORES

FEWEST, MOST = 2, 6
CATEGORY_PAGE = 7


def chosen_in(params: QueryDict) -> list[str]:
    return list(dict.fromkeys(filter(None, params.getlist("r"))))


def table_for(params: QueryDict) -> Table:
    """Build the comparison that a query string asks for. Raises `InputError` and `Http404`."""
    slugs = chosen_in(params)
    weights = weights_in(params)
    if not FEWEST <= len(slugs) <= MOST:
        raise InputError(f"r: choose from {FEWEST} to {MOST} reviews, and not {len(slugs)}")
    columns = _columns(slugs)
    live = {column["slug"] for column in columns}
    retracted = [_retracted_title(slug) for slug in slugs if slug not in live]
    return Table(columns, weights, retracted)


def _retracted_title(slug: str) -> str:
    """Raises `Http404` if no review was ever published under this slug."""
    row = lookup.find(slug, "title") if _could_be_a_slug(slug) else None
    if not row:
        raise Http404("One of these slugs is no published review's.")
    return str(row[0])


def _could_be_a_slug(text: str) -> bool:
    return len(text) <= MAX_TEXT and "\0" not in text


@require_safe
def compare(request: HttpRequest) -> HttpResponse:
    if not FEWEST <= len(chosen := chosen_in(request.GET)) <= MOST:
        return choose(request, status=400 if chosen else 200)
    try:
        table = table_for(request.GET)
    except InputError as error:
        return _refused(request, error)
    title = " vs ".join(column["title"] for column in table.columns) or "Nothing left to compare"
    context = {"title": title, "chosen": chosen, "same": urlencode({"r": chosen}, doseq=True)}
    return _compared(request, table, context)


@require_safe
def category(request: HttpRequest, name: str) -> HttpResponse:
    """The highest score comes first. Reviews with no grade come last, the newest first."""
    asked = {"category": name, "sort": "-score", "after": request.GET.get("after", "")}
    try:
        query = Query.parse(asked, order_by="sort")
        weights = weights_in(request.GET)
    except InputError as error:
        return _refused(request, error)
    found = lookup.page(query, "comparable", CATEGORY_PAGE)
    if not (query.filters and found.items):
        raise Http404
    table = Table([json.loads(item) for item in found.items], weights)
    kept = {f"w.{key}": weight for key, weight in (weights or {}).items()}
    name = table.columns[0]["category"]
    context = {
        # A category is stored in lower case, so where its capitals go is not known.
        "title": f"Side by side: {name}",
        "category": name,
        "after": query.after,
        "first": urlencode(kept),
        "next": found.after and urlencode(kept | {"after": found.after}),
    }
    return _compared(request, table, context)


@require_safe
def choose(request: HttpRequest, status: int = 200) -> HttpResponse:
    """Without a search, it offers the category of the first review that is already chosen."""
    if isinstance(query := asked_for(request), HttpResponse):
        return query
    chosen = _columns(chosen_in(request.GET)[: lookup.PAGE_SIZE])
    wanted = [Query(query.text)]
    if chosen and chosen[0]["category"] and not query.text:
        wanted.insert(0, Query(filters=(("category", chosen[0]["category"].lower()),)))
    offered = {}
    for each in wanted:
        for summary in map(json.loads, lookup.page(each, "summary_json").items):
            offered[summary["slug"]] = summary
    for column in chosen:
        offered.pop(column["slug"], None)
    context: dict[str, Any] = {"chosen": chosen, "offered": offered.values(), "text": query.text}
    context |= {"fewest": FEWEST, "most": MOST, "refused": status != 200}
    page = shell.titled("Compare reviews", "roundups/pages/choose.html", context)
    return serve(request, page, status=status)


@require_safe
def roundup_list(request: HttpRequest) -> HttpResponse:
    cards = RoundupListing.objects.filter(retracted=False).values_list("card", flat=True)
    page = Paginator(cards.order_by("-pk"), lookup.PAGE_SIZE).get_page(request.GET.get("page"))
    context = {"page": page, "categories": lookup.categories()}
    return serve(request, shell.titled("Round-ups", "roundups/pages/list.html", context))


def _columns(slugs: Sequence[str]) -> list[Column]:
    """The columns of those of these reviews that are live, in the order given."""
    possible = [slug for slug in slugs if _could_be_a_slug(slug)]
    found = lookup.among(possible, "comparable") if possible else {}
    return [json.loads(found[slug]) for slug in slugs if slug in found]


def _compared(request: HttpRequest, table: Table, context: dict[str, Any]) -> HttpResponse:
    context["table"] = table
    context["weights"] = _weights(tuple(map(str, (table.weights or {}).values())))
    return serve(request, shell.titled(context["title"], "roundups/pages/compare.html", context))


@lru_cache(maxsize=64)
def _weights(values: tuple[str, ...]) -> SafeString:
    inputs = zip(SUBSCORES, SUBSCORES.values(), values or "1" * len(SUBSCORES), strict=True)
    return render_to_string("roundups/pages/weights.html", {"inputs": inputs, "most": MOST_WEIGHT})


def _refused(request: HttpRequest, error: InputError) -> HttpResponse:
    page = shell.error_page("That comparison cannot be made", f"{error}.")
    return serve(request, page, status=400)
