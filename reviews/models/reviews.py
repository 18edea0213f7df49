"""A review's working copy."""

import re
from typing import get_args

from django.db import models
from django.db.models import Q

from reviews.models.documents import Document, Publication
from scoring.db import ExactJSONField
from scoring.scorecard.verdicts import Overall, Value
from scoring.scorecard.wording import VERDICTS


class Review(Document):
    """A review of one tool. Its lists are the rows below, and `fields` holds the rest."""

    KIND = "review"

    category = models.CharField(max_length=80, blank=True)
    settled_as = models.CharField(
        max_length=64, blank=True, help_text="The hash of the content when it was last published."
    )
    fields = ExactJSONField(default=dict, help_text="Measurements, prose and other single values.")
    evidence = ExactJSONField(default=dict, help_text="Derived: the last check of its quotes.")
    imported = ExactJSONField(null=True, help_text="Hashes of what the last import brought.")
    repository = models.TextField(blank=True, db_index=True, help_text="Spelt in one way.")
    about = ExactJSONField(default=dict, help_text="Derived: what its snapshot says of the tool.")
    started_as = models.CharField(max_length=64, blank=True, help_text="The hash of the request.")


class Row(models.Model):
    """One item of a review's lists, which its key names for as long as it exists."""

    review = models.ForeignKey(Review, models.CASCADE, related_name="%(class)ss")
    key = models.CharField(max_length=80)
    position = models.PositiveIntegerField()

    class Meta:
        abstract = True
        ordering = ["position", "pk"]
        constraints = [
            models.UniqueConstraint(fields=["review", "key"], name="one_%(class)s_per_key")
        ]

    def __str__(self) -> str:
        return self.key


class Claim(Row):
    """What the tool says of itself, with the quote that shows it. Its checks are measurements."""

    text = models.TextField(blank=True)
    headline = models.BooleanField(default=False)
    path = models.TextField(blank=True)
    quote = models.TextField(blank=True)
    url = models.TextField(blank=True)
    seen = models.CharField(max_length=10, blank=True)
    pasted = models.TextField(blank=True)
    identity = models.CharField(max_length=80, blank=True)
    mended = models.TextField(blank=True)


class Finding(Row):
    """A defect and its quote. It counts only while the quote is in the snapshot."""

    type = models.CharField(max_length=20, blank=True)
    title = models.TextField(blank=True)
    path = models.TextField(blank=True)
    quote = models.TextField(blank=True)
    target = models.CharField(max_length=10, blank=True)
    claim = models.TextField(blank=True)
    cluster = models.TextField(blank=True)
    confidence = ExactJSONField(null=True)
    origin = models.TextField(blank=True)
    identity = models.CharField(max_length=80, blank=True)
    mended = models.TextField(blank=True)
    source = models.CharField(max_length=64, blank=True)
    malformed = models.TextField(blank=True)
    unaccepted = models.BooleanField(default=False)
    dismissed = models.TextField(blank=True)
    redacted = models.BooleanField(default=False)

    class Meta(Row.Meta):
        indexes = [
            models.Index(fields=["review"], condition=Q(redacted=True), name="redacted_findings")
        ]


class Attachment(Row):
    """A file kept as evidence. Readers see only its hash until it is marked public."""

    name = models.TextField()
    sha256 = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField()
    format = models.CharField(max_length=20, blank=True)
    caption = models.TextField(blank=True)
    public = models.BooleanField(default=False)


class Verdict(Row):
    """The overall verdict, or one of the four. Only a person writes one."""

    OVERALL = "overall"
    QUESTIONS = {OVERALL: "Overall", **VERDICTS}
    VALUES = {
        "Overall": {value: value for value in get_args(Overall)},
        "Each of the four": {value: value.title() for value in (*get_args(Value), "unproven")},
    }

    key = models.CharField("question", max_length=80, choices=QUESTIONS)
    verdict = models.CharField(max_length=10, choices=VALUES, blank=True)
    why = models.TextField(blank=True)


class Upload(models.Model):
    """A file that someone gave to a review. It changes nothing until they confirm it."""

    review = models.ForeignKey(Review, models.CASCADE, related_name="uploads")
    name = models.TextField()
    sha256 = models.CharField(max_length=64)
    size = models.PositiveBigIntegerField()
    format = models.CharField(max_length=100, blank=True, help_text="Empty for an older upload.")
    commit = models.CharField(max_length=64, blank=True, help_text="Set when the review moves on.")

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(fields=["review", "sha256"], name="one_upload_each")]

    def __str__(self) -> str:
        return self.name


class Watch(models.Model):
    """What became of a publication's quotes at its subject's newest commit."""

    review = models.OneToOneField(Review, models.CASCADE, primary_key=True, related_name="watch")
    publication = models.ForeignKey(Publication, models.CASCADE, related_name="+")
    commit = models.CharField(max_length=64)  # or a package's version
    checked_at = models.DateTimeField()
    stale = models.BooleanField(db_index=True)
    drift = ExactJSONField(default=list)

    def __str__(self) -> str:
        return f"Watch at {self.commit[:12]}"

    @property
    def short_name(self) -> str:
        """A version whole, and a commit by its first characters."""
        return self.commit[:7] if re.fullmatch(r"[0-9a-f]{40}", self.commit) else self.commit
