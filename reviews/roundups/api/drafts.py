"""Round-ups' working copies."""

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from reviews.models import Roundup
from reviews.publishing.api.shapes import Changes, answers, read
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
        content = read(NewRoundup, request.data)["content"]
        roundup = verbs.create_roundup(content=content, actor=self.actor, now=timezone.now())
        return _as_draft(WorkingRoundup.of(roundup), 201)

    @extend_schema(responses=DRAFT)
    def retrieve(self, request: Request, slug: str) -> Response:
        """The working copy, with its blockers and warnings."""
        return _as_draft(WorkingRoundup.get(self.get_object().pk))

    @extend_schema(request=Changes, responses=DRAFT)
    def partial_update(self, request: Request, slug: str) -> Response:
        """Change fields, all or none. A field that is no longer as you read it answers 409."""
        roundup = self.get_object()
        changes = read(Changes, request.data)["changes"]
        copy = verbs.edit_roundup(
            roundup_id=roundup.pk, changes=changes, actor=self.actor, now=timezone.now()
        )
        return _as_draft(copy)


def _as_draft(copy: WorkingRoundup, status: int = 200) -> Response:
    return Response(signable(copy.document, copy.frozen) | {"content": copy.content}, status=status)
