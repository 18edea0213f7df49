"""Published audits and the board. Neither can be sorted."""

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework.request import Request

from reviews.audits.api import shapes
from reviews.audits.pages.article import AuditArticle
from reviews.audits.pages.board import Board
from reviews.publishing.api.public import CURSOR, JSON, DetailView, LatestView, PublicView
from reviews.publishing.api.shapes import answers
from reviews.publishing.pages.responses import serve
from scoring.formats import jsontext


@extend_schema_view(
    get=extend_schema("audits_list", parameters=[CURSOR], responses=answers(shapes.AuditPage, 404))
)
class Audits(LatestView):
    """Published audits in brief, the latest first, 25 a page."""

    article = AuditArticle


@extend_schema_view(get=extend_schema(responses=answers(shapes.PublishedAudit, 404, 410)))
class Audit(DetailView):
    """One published audit, with its approved revision. A retracted one answers 410."""

    article = AuditArticle
    column = "audit_json"


class WatchedBoard(PublicView):
    @extend_schema(responses=shapes.Board)
    def get(self, request: Request) -> HttpResponse:
        """The watched repositories in their fixed order, each with its default branch's audit."""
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
