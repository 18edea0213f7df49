"""A draft's snapshot, findings, files and watch."""

from django.shortcuts import get_object_or_404
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from reviews.models import Job, Upload
from reviews.publishing.api.shapes import ANY_OBJECT, answers, read
from reviews.publishing.api.views import REFUSALS
from reviews.tool_reviews.api.drafts import DRAFT, DraftViewSet, as_draft
from reviews.tool_reviews.api.shapes import (
    CarryOver,
    Choices,
    Confirmation,
    Drift,
    File,
    GitSource,
    JobState,
    Proposal,
)
from reviews.tool_reviews.verbs import findings, snapshots, uploads, watch
from reviews.tool_reviews.verbs.proposals import Importing
from reviews.tool_reviews.verbs.working_copy import WorkingReview
from scoring.formats.errors import InputError

QUEUED = answers(JobState, *REFUSALS, status=202)
PROPOSAL = answers(Proposal, *REFUSALS)
UPLOAD = "uploads/(?P<upload_id>[0-9]{1,18})"


class ReviewViewSet(DraftViewSet):
    """Every review's working copy, newest first."""

    @extend_schema(request=GitSource, responses=QUEUED)
    @action(["post"], detail=True)
    def snapshot(self, request: Request, slug: str) -> Response:
        """Have a job fetch a git URL and pin the review to it."""
        asked = self.on() | read(GitSource, request.data)
        return _queued(snapshots.request_snapshot(**asked))

    @extend_schema(request=File, responses=QUEUED)
    @action(["post"], detail=True, parser_classes=[MultiPartParser])
    def archive(self, request: Request, slug: str) -> Response:
        """Have a job unpack a zip or tarball and pin the review to it."""
        asked = self.on() | {"archive": read(File, request.data)["file"]}
        return _queued(snapshots.request_snapshot(**asked))

    @extend_schema(responses=answers(JobState(many=True), *REFUSALS))
    @action(["get"], detail=True)
    def jobs(self, request: Request, slug: str) -> Response:
        """The review's jobs, newest first."""
        found = self.paginate_queryset(self.get_object().jobs.all())
        return self.get_paginated_response(JobState(found, many=True).data)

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
        report = findings.score_against(review_id=review_id, payload=request.data, actor=self.actor)
        return Response(report.data())

    @extend_schema(request=CarryOver, responses=DRAFT)
    @action(["post"], detail=True, url_path="carry-over")
    def carry_over(self, request: Request, slug: str) -> Response:
        """Make a finding count as a safety finding or a wrong README instruction."""
        asked = self.on() | read(CarryOver, request.data)
        return as_draft(findings.carry_over(**asked))

    @extend_schema(request=File, responses=PROPOSAL)
    @action(["post"], detail=True, parser_classes=[MultiPartParser])
    def uploads(self, request: Request, slug: str) -> Response:
        """Send a file to import. The answer says what it would do; nothing changes yet."""
        upload = uploads.receive(**self.on(), **read(File, request.data))
        return _proposal(Importing(upload, {}))

    @extend_schema(parameters=[Choices], responses=PROPOSAL)
    @action(["get"], detail=True, url_path=UPLOAD)
    def upload(self, request: Request, slug: str, upload_id: str) -> Response:
        """What an uploaded file would do, given these choices."""
        upload = get_object_or_404(Upload, review=self.get_object().pk, pk=upload_id)
        choices = read(Choices, request.query_params.dict())
        return _proposal(Importing(upload, choices))

    @extend_schema(request=Confirmation, responses=DRAFT)
    @action(["post"], detail=True, url_path=f"{UPLOAD}/confirm")
    def confirm(self, request: Request, slug: str, upload_id: str) -> Response:
        """Apply an uploaded file, all or nothing."""
        upload = get_object_or_404(Upload, review=self.get_object().pk, pk=upload_id)
        choices = read(Confirmation, request.data)
        replaces, now = choices.pop("replaces"), timezone.now()
        return as_draft(
            uploads.confirm(
                upload=upload, choices=choices, replaces=replaces, actor=self.actor, now=now
            )
        )

    @extend_schema(request=File, responses=DRAFT)
    @action(["post"], detail=True, parser_classes=[MultiPartParser])
    def attachments(self, request: Request, slug: str) -> Response:
        """Attach a screenshot or a transcript. It is private until it is marked public."""
        return as_draft(uploads.attach(**self.on(), **read(File, request.data)))

    @extend_schema(request=File, responses=DRAFT)
    @action(["post"], detail=True, parser_classes=[MultiPartParser])
    def sources(self, request: Request, slug: str) -> Response:
        """Register a manifest of texts, such as prompts, that findings can quote."""
        return as_draft(uploads.add_sources(**self.on(), **read(File, request.data)))

    @extend_schema(responses=answers(Drift, *REFUSALS))
    @action(["get"], detail=True)
    def watch(self, request: Request, slug: str) -> Response:
        """What the last watch found."""
        if found := watch.current_watch(self.get_object()):
            return Response(Drift(found).data)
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


def _queued(job: Job) -> Response:
    return Response(JobState(job).data, status=202)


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
