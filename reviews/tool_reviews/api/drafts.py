"""Reviews' working copies, with their snapshots, findings, files and watch."""

from django.shortcuts import get_object_or_404
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from reviews.models import Job, Review, Upload
from reviews.publishing.api.shapes import ANY_OBJECT, Changes, answers, read
from reviews.publishing.api.views import REFUSALS, DocumentViewSet, signable
from reviews.tool_reviews.api import shapes
from reviews.tool_reviews.verbs import editing, snapshots, uploads, watch
from reviews.tool_reviews.verbs.uploads import Importing
from reviews.tool_reviews.verbs.working_copy import WorkingReview
from scoring.formats import InputError

DRAFT = answers(shapes.Draft, *REFUSALS)
QUEUED = answers(shapes.JobState, *REFUSALS, status=202)
PROPOSAL = answers(shapes.Proposal, *REFUSALS)
UPLOAD = "uploads/(?P<upload_id>[0-9]{1,18})"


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

    @extend_schema(request=shapes.GitSource, responses=QUEUED)
    @action(["post"], detail=True)
    def snapshot(self, request: Request, slug: str) -> Response:
        """Have a job fetch a git URL and pin the review to it."""
        asked = self.on() | read(shapes.GitSource, request.data)
        return _queued(snapshots.request_snapshot(**asked))

    @extend_schema(request=shapes.File, responses=QUEUED)
    @action(["post"], detail=True, parser_classes=[MultiPartParser])
    def archive(self, request: Request, slug: str) -> Response:
        """Have a job unpack a zip or tarball and pin the review to it."""
        asked = self.on() | {"archive": read(shapes.File, request.data)["file"]}
        return _queued(snapshots.request_snapshot(**asked))

    @extend_schema(responses=answers(shapes.JobState(many=True), *REFUSALS))
    @action(["get"], detail=True)
    def jobs(self, request: Request, slug: str) -> Response:
        """The review's jobs, newest first."""
        found = self.paginate_queryset(self.get_object().jobs.all())
        return self.get_paginated_response(shapes.JobState(found, many=True).data)

    @extend_schema(responses=answers(ANY_OBJECT, *REFUSALS))
    @action(["get"], detail=True)
    def quotes(self, request: Request, slug: str) -> Response:
        """How each claim's quote and each finding stands, with the hint for a rejected one."""
        quotes = WorkingReview.of(self.get_object().review).quotes
        judged = {j.finding.id: {"state": j.state, **j.found} for j in quotes.findings}
        totals = {key: quotes.report.get(key) for key in ("total", "depth")}
        return Response({"claims": quotes.claims, "findings": judged, **totals})

    @extend_schema(
        request={"application/json": ANY_OBJECT}, responses=answers(ANY_OBJECT, *REFUSALS)
    )
    @action(["post"], detail=True, url_path="score-findings")
    def score_findings(self, request: Request, slug: str) -> Response:
        """The `bs-score` report of a findings file against the snapshot. Nothing is kept."""
        review_id = self.get_object().pk
        report = editing.score_against(review_id=review_id, payload=request.data, actor=self.actor)
        return Response(report.data())

    @extend_schema(request=shapes.CarryOver, responses=DRAFT)
    @action(["post"], detail=True, url_path="carry-over")
    def carry_over(self, request: Request, slug: str) -> Response:
        """Make a finding count as a safety finding or a wrong README instruction."""
        asked = self.on() | read(shapes.CarryOver, request.data)
        return as_draft(editing.carry_over(**asked))

    @extend_schema(request=shapes.File, responses=PROPOSAL)
    @action(["post"], detail=True, parser_classes=[MultiPartParser])
    def uploads(self, request: Request, slug: str) -> Response:
        """Send a file to import. The answer says what it would do; nothing changes yet."""
        upload = uploads.receive(**self.on(), **read(shapes.File, request.data))
        return _proposal(Importing(upload, {}))

    @extend_schema(parameters=[shapes.Choices], responses=PROPOSAL)
    @action(["get"], detail=True, url_path=UPLOAD)
    def upload(self, request: Request, slug: str, upload_id: str) -> Response:
        """What an uploaded file would do, given these choices."""
        upload = get_object_or_404(Upload, review=self.get_object().pk, pk=upload_id)
        choices = read(shapes.Choices, request.query_params.dict())
        return _proposal(Importing(upload, choices))

    @extend_schema(request=shapes.Confirmation, responses=DRAFT)
    @action(["post"], detail=True, url_path=f"{UPLOAD}/confirm")
    def confirm(self, request: Request, slug: str, upload_id: str) -> Response:
        """Apply an uploaded file, all or nothing."""
        upload = get_object_or_404(Upload, review=self.get_object().pk, pk=upload_id)
        choices = read(shapes.Confirmation, request.data)
        replaces, now = choices.pop("replaces"), timezone.now()
        return as_draft(
            uploads.confirm(
                upload=upload, choices=choices, replaces=replaces, actor=self.actor, now=now
            )
        )

    @extend_schema(request=shapes.File, responses=DRAFT)
    @action(["post"], detail=True, parser_classes=[MultiPartParser])
    def attachments(self, request: Request, slug: str) -> Response:
        """Attach a screenshot or a transcript. It is private until it is marked public."""
        return as_draft(uploads.attach(**self.on(), **read(shapes.File, request.data)))

    @extend_schema(request=shapes.File, responses=DRAFT)
    @action(["post"], detail=True, parser_classes=[MultiPartParser])
    def sources(self, request: Request, slug: str) -> Response:
        """Register a manifest of texts, such as prompts, that findings can quote."""
        return as_draft(uploads.add_sources(**self.on(), **read(shapes.File, request.data)))

    @extend_schema(responses=answers(shapes.Drift, *REFUSALS))
    @action(["get"], detail=True)
    def watch(self, request: Request, slug: str) -> Response:
        """What the last watch found."""
        if found := watch.current_watch(self.get_object()):
            return Response(shapes.Drift(found).data)
        return Response({"detail": "This review has not been watched yet."}, status=404)

    @extend_schema(request=None, responses=QUEUED)
    @watch.mapping.post
    def request_watch(self, request: Request, slug: str) -> Response:
        """Look for every published quote at the subject's newest commit."""
        return _queued(watch.request_watch(**self.on()))

    @extend_schema(request=None, responses=QUEUED)
    @action(["post"], detail=True)
    def retest(self, request: Request, slug: str) -> Response:
        """Move the working copy to the commit that the last watch saw."""
        return _queued(watch.start_retest(**self.on()))


def as_draft(copy: WorkingReview, status: int = 200) -> Response:
    extra = {"content": copy.content, "score": copy.signed["score"]}
    return Response(signable(copy.review, copy.frozen) | extra, status=status)


def _queued(job: Job) -> Response:
    return Response(shapes.JobState(job).data, status=202)


def _proposal(importing: Importing) -> Response:
    said = {
        "id": importing.upload.pk,
        "reading": importing.reading.data(),
        "uses": importing.uses,
        "series": {key: timing.series.name for key, timing in importing.timings.items()},
        "warnings": importing.warnings,
    }
    try:
        proposal = importing.proposal()
    except InputError as error:
        return Response(said | {"problem": str(error)})
    return Response(said | {"moves": proposal.moves, "replaces": proposal.replaces})
