"""Template tags that bring the lab into a review's page."""

import shlex
from functools import lru_cache
from typing import Any

from django import template

from reviews.lab.content import Record
from reviews.lab.engine.report import Step
from reviews.lab.pages.run import RunView
from reviews.tool_reviews.content import origins
from reviews.tool_reviews.pages import credits
from reviews.tool_reviews.pages.article import ReviewArticle
from scoring.scorecard.results import SECTIONS

register = template.Library()
register.filter("shell_word", shlex.quote)


@register.simple_tag
@lru_cache(maxsize=1)
def lab_of(review: ReviewArticle) -> dict[str, Any]:
    """The run, and which of the review's sub-scores still hold something of it."""
    record = Record.published_in(review.frozen)
    keys = {section: key for key, section in credits.SECTIONS.items()}
    counted = {
        keys.get(name, name)
        for name in SECTIONS
        if any(each.from_the_lab for each in origins.split(review.results, name))
    }
    if "performance" in counted and "subject" in review.results["performance"]:
        counted.add("reliability")  # The timing stands in that group.
    return {
        "record": record,
        "found": RunView(record.recipe, record.report),
        "counted": counted,
        "is_current": credits.is_of_the_snapshot(review.frozen),
    }


@register.simple_tag
def step_of(review: ReviewArticle, check: dict[str, Any]) -> Step | None:
    """The command behind a check, if the lab took it."""
    if not origins.taken("row", check).from_the_lab:
        return None
    said = check["claim"], check["outcome"], check["observed"]
    alike = [
        s for s in lab_of(review)["record"].report.steps if (s.claim, s.outcome, s.observed) == said
    ]
    twins = [each for each in review.results["claim_checks"] if each == check]
    return next((step for step, each in zip(alike, twins, strict=False) if each is check), None)
