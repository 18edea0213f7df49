"""Template tags for a review's workspace."""

from django import template

from reviews.tool_reviews.content.types import Json, Quoting
from reviews.tool_reviews.pages.quotes import QuotesView
from reviews.tool_reviews.verbs.working_copy import WorkingReview
from scoring.formats import jsontext

register = template.Library()


@register.filter
def quote_and_path(row: Quoting) -> str:
    return jsontext.dumps([row.get("quote"), row.get("path")])


@register.simple_tag
def origins_of(copy: WorkingReview, subscore: str) -> Json:
    """As readers see them, but with the names of private files too."""
    files = {"attachments": copy.content.get("attachments", [])}
    return QuotesView(copy.signed | files).origins(subscore)
