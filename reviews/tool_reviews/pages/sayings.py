"""A review's stored results, in a reader's words."""

import re
from decimal import Decimal
from typing import TYPE_CHECKING

from django.utils.text import capfirst

from reviews.publishing.pages.tags import brief, sentence
from reviews.tool_reviews.content import Json
from scoring.scorecard.beyond import ABResult
from scoring.scorecard.wording import count, figure

if TYPE_CHECKING:
    from reviews.tool_reviews.pages.article import ReviewArticle

_AB = {
    "better": ("yes", "Better than doing without"),
    "no_different": ("mixed", "No different from doing without"),
    "worse": ("no", "Worse than doing without"),
    None: (None, "Different from doing without"),
}
_PROSE = {
    "summary": "Summary",
    "body": "The review",
    "usefulness": "Usefulness",
    "provenance_notes": "Provenance notes",
    "disclosure": "Disclosure",
    "byline": "Byline",
}


def of_the_ab(ab: Json, found: Json, result: ABResult | None) -> Json:
    """Its `result` with the `stamp` to show it by, and the `figures` that it rests on."""
    ours, theirs = brief(found["with_tool"]), brief(found["without_tool"])
    figures = f"{sentence(ab.get('metric') or 'Mean')}: {ours} against {theirs}"
    if tasks := ab.get("tasks"):
        figures = f"{ours} of {count(len(tasks), 'task')} against {theirs}"
    stamp, words = _AB[result]
    return {"stamp": stamp, "result": words, "figures": figures}


def in_seconds(basis: str) -> str:
    """Reword times under a minute as seconds. The stored text must stay, for receipts."""

    def seconds(time: re.Match[str]) -> str:
        exact = Decimal(time[1]) * 60
        return f"{figure(exact, 0)} s" if exact >= 1 else "under 1 s"

    return str(capfirst(re.sub(r"(?<![\d.])(0(?:\.\d+)?) min\b", seconds, basis)))


def of_the_review(review: "ReviewArticle") -> dict[str, str]:
    """A review's texts by heading, for comparing versions. It has no partial score."""
    results = review.results
    verdicts = review.verdicts
    ab = review.ab_said
    return {
        "Name": review.title,
        "What it is": results.get("description", ""),
        "Score": review.standing,
        "Confidence": review.score["confidence"].capitalize(),
        "Verdict": _line(verdicts.get("verdict"), verdicts.get("why")),
        **{
            f"Verdict: {each['label']}": _line(each.get("verdict"), each.get("why"))
            for each in review.answers
        },
        **{
            f"Sub-score: {each['label']}": _line(each["value"], each["basis"])
            for each in review.subscores
        },
        "The A/B": _line(ab["result"], ab["figures"]) if ab else "",
        "Claims": "\n".join(
            _line(
                claim.get("text"),
                *(_line(c["outcome"], c.get("observed")) for c in claim["checks"]),
            )
            for claim in review.ledger
        ),
        "Findings": "\n".join(finding["title"] for finding in review.quotes.findings),
        "Safety findings": "\n".join(finding["note"] for finding in review.safety_findings),
        "Wrong in the README": "\n".join(results.get("docs", {}).get("wrong_instructions", [])),
        "Tasks done": "\n".join(
            task["task"]
            for task in results.get("performance", {}).get("packet", [])
            if task["done"]
        ),
        **{heading: str(verdicts.get(key, "")) for key, heading in _PROSE.items()},
        "The maintainer’s reply": review.frozen.get("maintainer", {}).get("reply", ""),
        "The maker’s answers": "\n".join(
            _line(each["by"], each["answer"], each["status"], each.get("reply"))
            for each in review.frozen.get("replies", [])
        ),
        "Tested with": _line(
            results.get("commit", "")[:12], *results.get("tested_with", {}).values()
        ),
        "Category": results.get("category", ""),
        "Licence": results.get("licence", ""),
        "Tags": ", ".join(review.tags),
    }


def _line(*parts: object) -> str:
    return " · ".join(str(part) for part in parts if part not in (None, ""))
