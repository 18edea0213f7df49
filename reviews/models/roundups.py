"""A round-up's working copy, its listing, and the versions of reviews that it names."""

from django.db import models

from reviews.models.documents import Document, Publication
from reviews.models.listings import BaseListing
from scoring.db import ExactJSONField


class Roundup(Document):
    """A question, and a person's calls among some published reviews. Its title is the question."""

    KIND = "roundup"

    fields = ExactJSONField(default=dict)


class RoundupListing(BaseListing):
    """A published round-up, rendered again whenever one of its reviews changes."""

    question = models.TextField()
    roundup_json = models.TextField()


class Membership(models.Model):
    """One version of a review, in one version of a round-up. It repeats what the revision says."""

    roundup = models.ForeignKey(Publication, models.CASCADE, related_name="members")
    review = models.ForeignKey(Publication, models.CASCADE, related_name="memberships")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["roundup", "review"], name="a_member_once")]

    def __str__(self) -> str:
        return f"{self.review.document} in {self.roundup.document}"
