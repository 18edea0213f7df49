"""Published audits and the board. Neither can be sorted."""

from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.exceptions import NotFound
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request

from reviews.audits.api import shapes
from reviews.audits.pages.board import Board
from reviews.models import AuditListing
from reviews.publishing.api.public import JSON, PublicView, page_of, with_warnings
from reviews.publishing.api.shapes import answers
from reviews.publishing.listings import lookup
from reviews.publishing.pages.shell import serve
from scoring.formats import jsontext


class LatestFirst(CursorPagination):
    ordering = "-pk"
    page_size = 25


class Audits(PublicView):
    @extend_schema(
        "audits_list",
        parameters=[OpenApiParameter("cursor", description="Follow `next`; do not make this up")],
        responses=answers(shapes.AuditPage, 404),
    )
    def get(self, request: Request) -> HttpResponse:
        """Published audits in brief, the latest first, 25 a page."""
        pager = LatestFirst()
        listings: QuerySet[AuditListing] = AuditListing.objects.filter(retracted=False)
        page = pager.paginate_queryset(listings.only("summary_json"), request) or []
        results = (listing.summary_json for listing in page)
        warnings = with_warnings(request.query_params, ["cursor"])
        return serve(request, page_of(results, pager.get_next_link(), warnings), JSON)


class Audit(PublicView):
    @extend_schema(responses=answers(shapes.PublishedAudit, 404, 410))
    def get(self, request: Request, slug: str) -> HttpResponse:
        """One published audit, with its approved revision. A retracted one answers 410."""
        if not (row := lookup.find(slug, "audit_json", model=AuditListing)):
            raise NotFound("No published audit has this slug.")
        text, retracted = row
        return serve(request, text, JSON, status=410 if retracted else 200)


class WatchedBoard(PublicView):
    @extend_schema(responses=shapes.Board)
    def get(self, request: Request) -> HttpResponse:
        """The watched repositories in their fixed order, each with its latest published audit."""
        board = Board.current()
        data = {
            "watched": [
                {"repository": entry.repository, "audit": row and jsontext.loads(row.summary_json)}
                for entry, row in board.watched
            ],
            "left": shapes.Departure(board.left, many=True).data,
            "audited": board.audited,
            "numbered": board.numbered,
            "unnumbered": dict(board.unnumbered),
        }
        return serve(request, jsontext.dumps(data), JSON)
