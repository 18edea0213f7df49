"""A maker's right of reply. No reader sees these rows."""

from django.db import models

from reviews.models.documents import Revision
from reviews.models.people import User
from reviews.models.reviews import Review


class ReplyLink(models.Model):
    """A private link to one revision, through which a tool's maker can answer it."""

    review = models.ForeignKey(Review, models.CASCADE, related_name="reply_links")
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="+")
    token_hash = models.CharField(max_length=64, unique=True)
    sent_to = models.CharField(max_length=100)
    made_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    expires_at = models.DateTimeField(help_text="Revoking it brings this forward.")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Link for {self.sent_to}"


class Answer(models.Model):
    """What came through a link. Including it copies it into the review's working copy."""

    class About(models.TextChoices):
        CLAIM = "claim"
        FINDING = "finding"

    link = models.ForeignKey(ReplyLink, models.CASCADE, related_name="answers")
    about = models.CharField(max_length=10, choices=About)
    key = models.CharField(max_length=80, help_text="The id of the claim or the finding.")
    wording = models.TextField(help_text="Of the claim or the finding, as the maker read it.")
    by = models.CharField(max_length=100)
    text = models.TextField()
    at = models.DateTimeField()
    waiting = models.BooleanField(default=True, help_text="Neither included nor set aside yet.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.text[:50]
