"""What anyone may read. Each response is stored text from a listing row."""

from functools import partial
from typing import ClassVar
from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework.exceptions import Throttled
from rest_framework.request import Request
from rest_framework.response import Response

from reviews.publishing.api.public import JSON, DetailView, PublicView, page_of, with_warnings
from reviews.publishing.api.shapes import ANY_OBJECT, answers
from reviews.publishing.listings import lookup
from reviews.publishing.listings.query import FILTERS, MAX_TEXT, ORDERS, Query, seconds_to_wait
from reviews.publishing.pages.responses import serve
from reviews.tool_reviews.api import shapes
from reviews.tool_reviews.pages.article import ReviewArticle
from scoring.findings.payload import json_schema

PARAMETERS = [
    OpenApiParameter("ordering", enum=[name for name in ORDERS if name]),
    OpenApiParameter("q", {"type": "string", "maxLength": MAX_TEXT}, description="Search words"),
    OpenApiParameter("min_score", {"type": "integer", "minimum": 0, "maximum": 100}),
    OpenApiParameter("after", int, description="Follow `next`; do not make this up"),
    OpenApiParameter("package", description="`pypi:NAME` or `npm:NAME`, with any `@VERSION`"),
    OpenApiParameter("repository", description="Its address, or that of any page about it"),
    *(OpenApiParameter(name, enum=choices) for name, choices in FILTERS.items()),
]
_list = partial(extend_schema, parameters=PARAMETERS)


class ListView(PublicView):
    column: ClassVar[lookup.Column]

    def get(self, request: Request) -> HttpResponse:
        params = request.query_params
        query = Query.parse(params, order_by="ordering")
        if query.text and (wait := seconds_to_wait(request)):
            raise Throttled(wait)
        found = lookup.page(query, self.column)
        following = None
        if found.after is not None:
            onward = urlencode({**params.dict(), "after": found.after})
            following = f"{settings.SITE_URL}{request.path}?{onward}"
        warnings = with_warnings(params, [each.name for each in PARAMETERS])
        return serve(request, page_of(found.items, following, warnings), JSON)


@extend_schema_view(get=_list("scores_list", responses=answers(shapes.ScorePage, 400, 429)))
class Scores(ListView):
    """Score JSON, 25 a page. In both score orders, reviews with no grade come last."""

    column = "score_json"


@extend_schema_view(get=extend_schema(responses=answers(shapes.Score, 404, 410)))
class Score(DetailView):
    """One review's score JSON. A retracted review answers 410."""

    article = ReviewArticle
    column = "score_json"


@extend_schema_view(get=_list("reviews_list", responses=answers(shapes.ReviewPage, 400, 429)))
class Reviews(ListView):
    """Published reviews in brief, 25 a page."""

    column = "summary_json"


@extend_schema_view(get=extend_schema(responses=answers(shapes.PublishedReview, 404, 410)))
class Review(DetailView):
    """One published review, with its approved revision and its history."""

    article = ReviewArticle
    column = "review_json"


class FindingsSchema(PublicView):
    @extend_schema(responses={200: ANY_OBJECT})
    def get(self, request: Request) -> Response:
        """The JSON Schema of a findings file."""
        return Response(json_schema())
