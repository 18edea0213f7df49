"""A frozen review, arranged for its page."""

import re
from collections import defaultdict
from functools import cached_property

from django.utils.text import Truncator

from reviews.models import Listing
from reviews.publishing.pages import prose
from reviews.publishing.pages.article import Article
from reviews.tool_reviews.content.types import Json, ReviewRevision
from reviews.tool_reviews.pages import plots
from reviews.tool_reviews.pages.quotes import QuotesView
from scoring.scorecard import wording

_BANDS = {"A": "good", "B": "good", "C": "mixed", "D": "bad", "F": "bad"}


class ReviewParts(Article):
    kind, feature, listing = "review", "tool_reviews", Listing

    def __init__(self, frozen: ReviewRevision) -> None:
        self.frozen: ReviewRevision = frozen
        self.results, self.verdicts = frozen["results"], frozen["verdicts"]
        self.score, self.arithmetic = frozen["score"], frozen["working"]
        self.quotes = QuotesView(frozen)
        self.slug = self.results["slug"]
        self.title = self.results.get("title") or self.slug

    @property
    def pending(self) -> bool:
        return self.score.get("grade_status") == "pending_ab"

    @property
    def prelim(self) -> bool:
        return self.score["score"] is not None and self.score["confidence"] == "low"

    @property
    def unsafe(self) -> bool:
        return bool(self.verdicts.get("v2", {}).get("safe", {}).get("verdict") == "no")

    @property
    def band(self) -> str:
        """The tone of the grade: `good`, `mixed`, `bad` or `unknown`."""
        if self.unsafe:
            return "bad"
        return _BANDS[self.score["grade"][0]] if self.score["grade"] else "unknown"

    @property
    def safety_findings(self) -> list[Json]:
        return list(self.results.get("safety", {}).get("findings", []))

    @property
    def standing(self) -> str:
        """The grade in words. A partial score is never part of it."""
        if self.score["score"] is None:
            return "Grade pending A/B" if self.pending else "Not scored"
        return f"{self.score['grade']} {self.score['score']}/100{' prelim' * self.prelim}"

    @property
    def headline(self) -> str:
        parts = ["unsafe" * self.unsafe, self.verdicts.get("verdict"), self.standing]
        example = " (example)" * self.frozen.get("example", False)
        return f"{self.title}{example}: {', '.join(filter(None, parts))}"

    @cached_property
    def blurb(self) -> str:
        summary = prose.to_plain(self.verdicts.get("summary", "")) or self.verdicts.get("why", "")
        return Truncator(summary).chars(240)

    @property
    def lead(self) -> str:
        """The review in a sentence or two, with any finding that makes it unsafe first."""
        if self.unsafe and self.safety_findings:
            return f"Unsafe: {self.safety_findings[0]['note'].rstrip('.')}. {self.blurb}"
        return self.blurb

    @cached_property
    def subscores(self) -> list[Json]:
        return [
            {
                "key": key,
                "label": label,
                "value": self.score["subscores"][key],
                "basis": self.score["basis"].get(key),
                "weight": self.frozen["rules"]["weights"][key],
                "origins": self.quotes.origins(key),
                **self.arithmetic["shares"][key],
            }
            for key, label in wording.SUBSCORES.items()
        ]

    @property
    def subscore(self) -> dict[str, Json]:
        return {part["key"]: part for part in self.subscores}

    @property
    def unmeasured(self) -> list[Json]:
        return [part for part in self.subscores if part["value"] is None]

    @property
    def measured(self) -> str:
        return f"{len(self.subscores) - len(self.unmeasured)} of {len(self.subscores)} measured"

    @property
    def answers(self) -> list[Json]:
        written = self.verdicts.get("v2", {})
        return [
            {"label": label, "question": wording.QUESTIONS[key], **written.get(key, {})}
            for key, label in wording.VERDICTS.items()
        ]

    @cached_property
    def ledger(self) -> list[Json]:
        """Each claim with its checks, then any checks whose claim is not in the ledger."""
        checks = defaultdict(list)
        for check in self.results.get("claim_checks", []):
            checks[check["claim"]].append(check)
        claims: list[Json] = [dict(claim) for claim in self.frozen.get("claims", [])]
        for claim in claims:
            claim["checks"] = checks.pop(claim["id"], [])
            claim["found"] = self.quotes.quote_of(claim["id"])
            # A claim that was accepted as suggested is its own quote, and is shown once.
            claim["is_quote"] = _letters(claim["text"]) == _letters(claim.get("quote", ""))
        return claims + [{"id": key, "checks": loose} for key, loose in checks.items()]

    @property
    def claims_tested(self) -> str:
        claims = [claim for claim in self.ledger if "text" in claim]
        tested = sum(bool(claim["checks"]) for claim in claims)
        return f"{tested} of {wording.count(len(claims), 'claim')} tested" if claims else ""

    @cached_property
    def ab_plot(self) -> Json | None:
        ab = self.results.get("ab")
        return plots.ab_plot(ab, self.arithmetic["ab"]) if ab and not ab.get("tasks") else None

    @property
    def ab_origins(self) -> Json:
        return self.quotes.origins("ab")

    @cached_property
    def timeline(self) -> list[Json]:
        provenance = self.frozen.get("provenance", {})
        return plots.timeline(provenance.get("timeline", {}).get("periods", []))


def _letters(text: str) -> str:
    """Text without its spacing and its Markdown marks."""
    return re.sub(r"[\s`*_]", "", text)
