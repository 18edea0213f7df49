from django.db import models

from reviews.models.documents import Document
from reviews.models.people import User
from scoring.db import ExactJSONField


class Job(models.Model):
    """Work for a Celery worker. The row is the record; a message only says to look at it."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    class Queue(models.TextChoices):
        DEFAULT = "default"
        AUDITS = "audits"
        TRIES = "tries"

    OPEN = (State.QUEUED, State.RUNNING)

    kind = models.CharField(max_length=30)
    queue = models.CharField(max_length=10, choices=Queue)
    args = ExactJSONField(default=dict)
    document = models.ForeignKey(Document, models.CASCADE, null=True, related_name="jobs")
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField()

    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    attempt = models.PositiveIntegerField(default=0)
    tries_left = models.PositiveSmallIntegerField()
    due_at = models.DateTimeField(help_text="When the lease ends, or the message is sent again.")
    progress = models.TextField(blank=True)
    error = models.TextField(blank=True)

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["state", "due_at"])]

    def __str__(self) -> str:
        return self.kind.replace("_", " ").capitalize()

    @property
    def is_open(self) -> bool:
        return self.state in self.OPEN
