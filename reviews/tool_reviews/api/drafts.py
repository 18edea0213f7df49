"""Reviews' working copies."""

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from reviews.models import Review
from reviews.publishing.api.shapes import Changes, answers, read
from reviews.publishing.api.views import REFUSALS, DocumentViewSet, signable
from reviews.tool_reviews.api import shapes
from reviews.tool_reviews.verbs import editing
from reviews.tool_reviews.verbs.working_copy import WorkingReview

DRAFT = answers(shapes.Draft, *REFUSALS)


class DraftViewSet(DocumentViewSet):
    """Every review's working copy, newest first."""

    kind = Review.KIND

    @extend_schema(request=shapes.NewDraft, responses=answers(shapes.Draft, *REFUSALS, status=201))
    def create(self, request: Request) -> Response:
        """Start a draft. It may be unfinished."""
        asked = read(shapes.NewDraft, request.data)
        review = editing.create_review(**asked, actor=self.actor, now=timezone.now())
        return as_draft(WorkingReview.of(review), status=201)

    @extend_schema(responses=DRAFT)
    def retrieve(self, request: Request, slug: str) -> Response:
        """The working copy, with its score, blockers and warnings."""
        return as_draft(WorkingReview.get(self.get_object().pk))

    @extend_schema(request=Changes, responses=DRAFT)
    def partial_update(self, request: Request, slug: str) -> Response:
        """Change fields, all or none. A field that is no longer as you read it answers 409."""
        return as_draft(editing.edit_review(**self.on(), changes=self.changes()))

    @extend_schema(request=shapes.Measurements, responses=DRAFT)
    @action(["put"], detail=True)
    def measurements(self, request: Request, slug: str) -> Response:
        """Put sections of a results file. To replace one that has a value, give that in `was`."""
        asked = self.on() | read(shapes.Measurements, request.data)
        return as_draft(editing.put_measurements(**asked))


def as_draft(copy: WorkingReview, status: int = 200) -> Response:
    extra = {"content": copy.content, "score": copy.signed["score"]}
    return Response(signable(copy.review, copy.frozen) | extra, status=status)
