"""The base of the endpoints that anyone may read, and what a list says of a stray filter."""

from collections.abc import Collection, Iterable
from typing import ClassVar

from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter
from rest_framework.exceptions import NotFound
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.views import APIView

from reviews.publishing.listings import lookup
from reviews.publishing.pages.article import Article
from reviews.publishing.pages.responses import serve
from scoring.formats import jsontext

JSON = "application/json"
MAX_WARNINGS = 10
CURSOR = OpenApiParameter("cursor", description="Follow `next`; do not make this up")


class PublicView(APIView):
    authentication_classes = ()
    permission_classes = ()


class LatestFirst(CursorPagination):
    ordering = "-pk"
    page_size = 25


class LatestView(PublicView):
    """One kind's published documents in brief."""

    article: ClassVar[type[Article]]

    def get(self, request: Request) -> HttpResponse:
        pager = LatestFirst()
        listings = self.article.listing._default_manager.only("summary_json")
        page = pager.paginate_queryset(listings.filter(retracted=False), request) or []
        results = (listing.summary_json for listing in page)
        warnings = with_warnings(request.query_params, ["cursor"])
        return serve(request, page_of(results, pager.get_next_link(), warnings), JSON)


class DetailView(PublicView):
    """One column of a listing, which is JSON."""

    article: ClassVar[type[Article]]
    column: ClassVar[str]

    def get(self, request: Request, slug: str) -> HttpResponse:
        if not (row := lookup.find(slug, self.column, model=self.article.listing)):
            raise NotFound(f"No published {self.article.noun()} has this slug.")
        text, retracted = row
        return serve(request, text, JSON, status=410 if retracted else 200)


def with_warnings(given: Iterable[str], known: Collection[str]) -> dict[str, list[str]]:
    """Return a `warnings` key that names the parameters which a list ignored, if any."""
    ignored = [name for name in given if name not in (*known, "format")][:MAX_WARNINGS]
    if not ignored:
        return {}
    takes = f"This list takes {', '.join(known)}."
    return {"warnings": [f"{name[:100]!r} was ignored. {takes}" for name in ignored]}


def page_of(stored: Iterable[str], following: str | None, warnings: dict[str, list[str]]) -> str:
    """A list's JSON, around results that are JSON already."""
    return f'{{"results":[{",".join(stored)}],{jsontext.dumps({"next": following} | warnings)[1:]}'
