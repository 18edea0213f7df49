"""The SVG badge."""

from django.template.loader import render_to_string

from reviews.tool_reviews.pages.review import ReviewParts

COLOURS = {"good": "#1d6b3c", "mixed": "#855a00", "bad": "#a8231a", "unknown": "#595959"}


def for_review(review: ReviewParts) -> str:
    label = "Rocky Score" + " example" * review.frozen.get("example", False)
    return _badge(label, "unsafe · " * review.unsafe + review.standing, COLOURS[review.band])


def retracted() -> str:
    return _badge("Rocky Score", "retracted", COLOURS["unknown"])


def _badge(label: str, message: str, colour: str) -> str:
    # `textLength` stretches any font to these widths, so no font metrics are needed.
    left, right = round(6.4 * len(label)), round(6.6 * len(message))
    return render_to_string(
        "tool_reviews/pages/badge.svg",
        {
            "label": label,
            "message": message,
            "colour": colour,
            "label_width": left,
            "message_width": right,
            "split": left + 14,
            "width": left + right + 28,
        },
    )
