"""Comparisons and published round-ups."""

from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework.request import Request

from reviews.publishing.api.public import CURSOR, JSON, DetailView, LatestView, PublicView
from reviews.publishing.api.shapes import answers
from reviews.publishing.pages.responses import serve
from reviews.roundups.api import shapes
from reviews.roundups.pages.article import RoundupArticle
from reviews.roundups.pages.table import MOST_WEIGHT
from reviews.roundups.pages.views import FEWEST, MOST, table_for
from scoring.formats import jsontext
from scoring.scorecard.wording import SUBSCORES

_SLUGS = {"type": "array", "items": {"type": "string"}, "minItems": FEWEST, "maxItems": MOST}
_WEIGHT = {"type": "number", "minimum": 0, "maximum": MOST_WEIGHT}
_PARAMETERS = [
    OpenApiParameter("r", _SLUGS, required=True, description="Each review's slug"),
    *(OpenApiParameter(f"w.{key}", _WEIGHT, description="Your weight") for key in SUBSCORES),
]


class Compare(PublicView):
    @extend_schema(parameters=_PARAMETERS, responses=answers(shapes.Comparison, 400, 404))
    def get(self, request: Request) -> HttpResponse:
        """Published reviews side by side. `like_for_like` and `yours` are not Rocky Scores."""
        return serve(request, jsontext.dumps(table_for(request.query_params).data()), JSON)


@extend_schema_view(
    get=extend_schema("roundups_list", [CURSOR], responses=answers(shapes.RoundupPage, 404))
)
class Roundups(LatestView):
    """Published round-ups in brief, the latest first, 25 a page."""

    article = RoundupArticle


@extend_schema_view(get=extend_schema(responses=answers(shapes.PublishedRoundup, 404, 410)))
class Roundup(DetailView):
    """One published round-up, with its approved revision and its table."""

    article = RoundupArticle
    column = "roundup_json"
