"""Round-ups' working copies."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from reviews.models import Roundup
from reviews.publishing.api.shapes import Changes, answers
from reviews.publishing.api.views import REFUSALS, DocumentViewSet, signable
from reviews.roundups import verbs
from reviews.roundups.api.shapes import NewRoundup, RoundupDraft
from reviews.roundups.verbs import WorkingRoundup

DRAFT = answers(RoundupDraft, *REFUSALS)


class RoundupDraftViewSet(DocumentViewSet):
    """Every round-up's working copy, newest first."""

    kind = Roundup.KIND

    @extend_schema(request=NewRoundup, responses=answers(RoundupDraft, *REFUSALS, status=201))
    def create(self, request: Request) -> Response:
        """Start a draft. It may be unfinished."""
        return _as_draft(WorkingRoundup.of(self.call(verbs.create_roundup, NewRoundup)), 201)

    @extend_schema(responses=DRAFT)
    def retrieve(self, request: Request, slug: str) -> Response:
        """The working copy, with its blockers and warnings."""
        return _as_draft(WorkingRoundup.get(self.pk))

    @extend_schema(request=Changes, responses=DRAFT)
    def partial_update(self, request: Request, slug: str) -> Response:
        """Change fields, all or none. A field that is no longer as you read it answers 409."""
        return _as_draft(self.call(verbs.edit_roundup, Changes, roundup_id=self.pk))


def _as_draft(copy: WorkingRoundup, status: int = 200) -> Response:
    return Response(signable(copy.document, copy.frozen) | {"content": copy.content}, status=status)
