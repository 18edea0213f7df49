"""Audits' working copies."""

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from reviews.audits.api import shapes
from reviews.audits.verbs import access, judging, planning, running, starting
from reviews.audits.verbs.judging import WorkingAudit
from reviews.models import Audit
from reviews.publishing.api.shapes import Changes, answers, read
from reviews.publishing.api.views import REFUSALS, DocumentViewSet, signable

DRAFT = answers(shapes.AuditDraft, *REFUSALS)
STARTED = answers(shapes.AuditDraft, *REFUSALS, status=202)


class AuditDraftViewSet(DocumentViewSet):
    """Every audit's working copy, newest first. A private audit is never here."""

    kind = Audit.KIND

    @extend_schema(request=shapes.NewAudit, responses=STARTED)
    def create(self, request: Request) -> Response:
        """Start an audit. A job fetches the repository and plans; nothing is run yet."""
        asked = read(shapes.NewAudit, request.data)
        audit = starting.start_audit(**asked, actor=self.actor, now=timezone.now())
        return as_draft(audit.pk, status=202)

    @extend_schema(responses=DRAFT)
    def retrieve(self, request: Request, slug: str) -> Response:
        """The working copy. Once it has been run, `revision.result` has the verdict."""
        return as_draft(self.get_object().pk)

    @extend_schema(request=Changes, responses=DRAFT)
    def partial_update(self, request: Request, slug: str) -> Response:
        """Change `areas.KEY`, `gates.KEY`, `findings`, `closed` or `change`: all or none."""
        step = self.on()
        judging.edit_audit(changes=self.changes(), **step)
        return as_draft(step["audit_id"])

    @extend_schema(request=shapes.NewPlan, responses=DRAFT)
    @action(["put"], detail=True)
    def plan(self, request: Request, slug: str) -> Response:
        """Replace the plan. One that is no longer as you read it answers 409."""
        step = self.on()
        planning.replace_plan(**read(shapes.NewPlan, request.data), **step)
        return as_draft(step["audit_id"])

    @extend_schema(request=None, responses=STARTED)
    @action(["post"], detail=True)
    def run(self, request: Request, slug: str) -> Response:
        """Run the plan in the sandbox. Read the working copy until `job` is null."""
        step = self.on()
        running.start_run(**step)
        return as_draft(step["audit_id"], status=202)


def as_draft(audit_id: int, status: int = 200) -> Response:
    audit = Audit.objects.get(pk=audit_id)
    job = access.current_job(audit)
    extra = {"plan": audit.plan, "input": audit.fields, "job": job and shapes.AuditJob(job).data}
    return Response(signable(audit, WorkingAudit(audit).frozen) | extra, status=status)
