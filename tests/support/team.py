"""Taking reviews through the workflow, in the tests' own process."""

import json
from dataclasses import dataclass

from django.test import Client
from django.utils import timezone

from reviews.models import Document, Job, Review, Site, User
from reviews.publishing.content.grounds import Doubt
from reviews.publishing.content.outline import Change
from reviews.publishing.kinds import kind_of
from reviews.publishing.verbs import approval, attempts, publication, rendering
from reviews.publishing.verbs.editing import confirm_still_holds
from reviews.team.verbs import people
from reviews.tool_reviews.content import paths
from reviews.tool_reviews.verbs import editing
from reviews.tool_reviews.verbs.working_copy import WorkingReview

# Publishable as it stands: claims 100, reliability 60 and docs 80 make 80, a B+.
READY = {
    "title": "Made-up Tool",
    "verdict": "REAL",
    "why": "The count holds.",
    "claims": [{"id": "c1", "text": "Ships 817 skills"}],
    "claim_checks": [{"claim": "c1", "outcome": "hit"}],
    "runs": [{"passed": True}],
    "docs": {"wrong_instructions": ["--init does not exist"]},
    "ab": {"better": "higher", "with": [8, 9, 9], "without": [5, 6, 5]},
}
CORRECTION = {"kind": "correction", "note": "A figure was wrong."}


@dataclass
class Team:
    editor: User
    approver: User

    def draft(self, **content):
        return editing.create_review(content=READY | content, actor=self.editor, now=timezone.now())

    def copy(self, review):
        return WorkingReview.of(Review.objects.get(pk=review.pk))

    def edit(self, review, values, by=None):
        content = self.copy(review).content
        changes = [Change(path, paths.get(content, path), value) for path, value in values.items()]
        return editing.edit_review(
            review_id=review.pk, changes=changes, actor=by or self.editor, now=timezone.now()
        )

    def vouch(self, document):
        """Say of each doubted field that it still holds. Returns their paths."""
        blockers = kind_of(document).freeze(document).blockers
        doubts = [notice for notice in blockers if isinstance(notice, Doubt)]
        for doubt in doubts:
            asked = {"path": doubt.field, "fingerprint": doubt.fingerprint}
            confirm_still_holds(**asked, **step(document, self.editor))
        return [doubt.field for doubt in doubts]

    def submit(self, document, by=None):
        """Returns the revision's hash."""
        approval.submit(**step(document, by or self.editor))
        return Document.objects.get(pk=document.pk).revision.sha256

    def approve(self, document):
        sha256 = self.submit(document)
        approval.approve(sha256=sha256, **step(document, self.approver))
        return sha256

    def publish(self, document):
        publication.publish(sha256=self.approve(document), **step(document, self.editor))
        document.refresh_from_db()
        return document

    def published(self, **content):
        return self.publish(self.draft(**content))


def step(document, actor):
    """The arguments that every step takes."""
    return {"document_id": document.pk, "actor": actor, "now": timezone.now()}


def run_jobs():
    """Do what a worker would, until nothing is queued."""
    while job := Job.objects.filter(state="queued").last():
        attempts.run_job(job_id=job.pk, now=timezone.now())


def signed_in(user):
    client = Client()
    client.force_login(user)
    return client


def with_token(user):
    token = people.create_token(name="tests", actor=user, now=timezone.now())
    return Client(headers={"Authorization": f"Bearer {token}"})


def send(client, method, path, body=None):
    return client.generic(method, f"/api/v1/{path}", json.dumps(body or {}), "application/json")


def start_up():
    """Render what a starting site would."""
    rendering.start_rendering(now=timezone.now())
    run_jobs()


def start_up_after_an_upgrade():
    Site.objects.update(rendered_with="an earlier release")
    start_up()
