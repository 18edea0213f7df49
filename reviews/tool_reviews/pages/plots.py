"""The geometry of a review's charts, in percentages so that they fit any width, and its badge."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from django.template.loader import render_to_string

MAX_DOTS = 200


def ab_plot(ab: dict[str, Any], comparison: dict[str, Any]) -> dict[str, Any]:
    """Each side's values on one axis, and the difference with its interval on another."""
    values = [*ab["with"], *ab["without"]]
    at = axis(values)
    interval = comparison["interval"] or [comparison["difference"]] * 2
    return {
        "sides": [
            {
                "label": f"{side.capitalize()} the tool",
                "count": len(ab[side]),
                "mean": comparison[f"{side}_tool"],
                "mean_at": at(comparison[f"{side}_tool"]),
                "dots": dots(ab[side], at),
            }
            for side in ("with", "without")
        ],
        "ticks": {at(value): value for value in (min(values), max(values))}.items(),
        **difference(comparison["difference"], interval),
    }


def difference(value: Decimal, interval: Sequence[Decimal]) -> dict[str, Any]:
    """A difference and its interval, on an axis that includes 0."""
    at = axis([0, value, *interval])
    return {"zero_at": at(0), "difference_at": at(value), "interval_at": list(map(at, interval))}


def timeline(periods: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """A bar for each period that has commits."""
    most = max((period["commits"] for period in periods), default=0)
    bars = []
    for index, period in enumerate(periods):
        if period["commits"]:
            height = max(100 * period["commits"] / most, 3)
            box = {"x": 100 * index / len(periods), "width": 85 / len(periods)}
            box |= {"y": 100 - height, "height": height}
            bars.append(period | {name: f"{value:.2f}%" for name, value in box.items()})
    return bars


def axis(values: Sequence[Decimal | int]) -> Callable[[Decimal | int], str]:
    low, high = min(values), max(values)

    def at(value: Decimal | int) -> str:
        share = float((value - low) / (high - low)) if high > low else 0.5
        return f"{6 + 88 * min(max(share, 0), 1):.1f}%"

    return at


def dots(values: Sequence[Decimal | int], at: Callable[[Any], str]) -> list[tuple[str, int]]:
    """Equal values fan out, so that each can be seen. A long series is thinned evenly."""
    places = [at(value) for value in sorted(values)[:: -(-len(values) // MAX_DOTS)]]
    rows = (18, 10, 26)
    return [(x, rows[places[:index].count(x) % len(rows)]) for index, x in enumerate(places)]


COLOURS = {"good": "#1d6b3c", "mixed": "#855a00", "bad": "#a8231a", "unknown": "#595959"}


def badge(label: str, message: str, band: str) -> str:
    # `textLength` stretches any font to these widths, so no font metrics are needed.
    left, right = round(6.4 * len(label)), round(6.6 * len(message))
    sizes = {"label_width": left, "message_width": right, "split": left + 14}
    said = {"label": label, "message": message, "colour": COLOURS[band], "width": left + right + 28}
    return render_to_string("tool_reviews/pages/badge.svg", sizes | said)
