"""The SVG badge."""

from django.template.loader import render_to_string

COLOURS = {"good": "#1d6b3c", "mixed": "#855a00", "bad": "#a8231a", "unknown": "#595959"}


def svg(label: str, message: str, band: str) -> str:
    # `textLength` stretches any font to these widths, so no font metrics are needed.
    left, right = round(6.4 * len(label)), round(6.6 * len(message))
    return render_to_string(
        "tool_reviews/pages/badge.svg",
        {
            "label": label,
            "message": message,
            "colour": COLOURS[band],
            "label_width": left,
            "message_width": right,
            "split": left + 14,
            "width": left + right + 28,
        },
    )
