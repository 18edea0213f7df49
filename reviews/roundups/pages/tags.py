"""Template tags that bring round-ups into other features' pages."""

from django import template

from reviews.models import Publication, RoundupListing
from reviews.roundups.pages.members import Member, members_of
from reviews.tool_reviews.pages.article import ReviewArticle

register = template.Library()


@register.simple_tag
def roundups_of(review: ReviewArticle) -> list[tuple[str, str]]:
    """The slug and question of each live round-up that has some version of it."""
    having = RoundupListing.objects.filter(publication__members__review__document__slug=review.slug)
    return list(having.order_by("-pk").values_list("slug", "question"))


@register.filter
def members(roundup: Publication) -> list[Member]:
    return members_of(roundup.approval.revision.data["reviews"]) if roundup.approval else []
