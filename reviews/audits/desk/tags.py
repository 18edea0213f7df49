"""Template tags that bring audits into the rest of the desk."""

from typing import Any

from django import template
from django.contrib.auth.models import AnonymousUser

from reviews.audits.verbs import access, offers, starting
from reviews.models import Document, User
from reviews.tool_reviews.content import ReviewContent

register = template.Library()


@register.filter
def may_audit_privately(user: User | AnonymousUser | None) -> bool:
    return isinstance(user, User) and access.may_audit_privately(user)


@register.simple_tag
def audit_offers(review: Document, content: ReviewContent) -> dict[str, Any]:
    """The audit of a review's commit, and what it offers, in one query."""
    audit = offers.audit_of(review.pk, content)
    found = list(offers.offers(audit, content)) if audit else []
    return {
        "is_possible": starting.can_be_audited(content),
        "pin": starting.pin_of(content),
        "audit": audit,
        "offers": found,
    }
