"""Audits' working copies."""

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from reviews.audits.api import shapes
from reviews.audits.verbs import access, editing, planning, running, starting
from reviews.audits.verbs.working_copy import WorkingAudit
from reviews.models import Audit, Document
from reviews.publishing.api.shapes import Changes, answers, read
from reviews.publishing.api.views import REFUSALS, DocumentViewSet, endpoint, signable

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
        return as_draft(audit, status=202)

    @extend_schema(responses=DRAFT)
    def retrieve(self, request: Request, slug: str) -> Response:
        """The working copy. Once it has been run, `revision.result` has the verdict."""
        return as_draft(self.get_object())

    @extend_schema(request=Changes, responses=DRAFT)
    def partial_update(self, request: Request, slug: str) -> Response:
        """Change `areas.KEY`, `gates.KEY`, `findings`, `closed` or `change`: all or none."""
        audit = self.get_object()
        changes = read(Changes, request.data)["changes"]
        editing.edit_audit(audit_id=audit.pk, changes=changes, actor=self.actor, now=timezone.now())
        return as_draft(self.get_object())

    @endpoint("put", shapes.NewPlan, DRAFT)
    def plan(self, request: Request, slug: str) -> Response:
        """Replace the plan. One that is no longer as you read it answers 409."""
        audit = self.get_object()
        asked = read(shapes.NewPlan, request.data)
        planning.replace_plan(audit_id=audit.pk, **asked, actor=self.actor, now=timezone.now())
        return as_draft(self.get_object())

    @endpoint("post", None, STARTED)
    def run(self, request: Request, slug: str) -> Response:
        """Run the plan in the sandbox. Read the working copy until `job` is null."""
        audit = self.get_object()
        running.start_run(audit_id=audit.pk, actor=self.actor, now=timezone.now())
        return as_draft(self.get_object(), status=202)


def as_draft(document: Document, status: int = 200) -> Response:
    audit = Audit.objects.get(pk=document.pk)
    job = access.current_job(audit)
    extra = {"plan": audit.plan, "input": audit.fields, "job": job and shapes.AuditJob(job).data}
    return Response(signable(audit, WorkingAudit(audit).frozen) | extra, status=status)
