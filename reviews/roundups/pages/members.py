"""A round-up's reviews: the version that it names of each, and what has become of it since."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from django.utils.text import get_text_list

from reviews.models import Publication, Review
from reviews.publishing.pages.history import readable_title
from reviews.tool_reviews.content import Json
from reviews.tool_reviews.pages.article import ReviewArticle

_DONE_TO = {
    "correction": "corrected",
    "update": "updated",
    "retest": "retested",
    "reweighting": "reweighted",
    "retraction": "retracted",
}


@dataclass(frozen=True)
class Withdrawal:
    why: str
    cause: Publication | None


@dataclass
class Member:
    slug: str
    version: int
    history: list[Publication]
    """Empty if it was an example, and has been removed."""

    @cached_property
    def title(self) -> str:
        if self.review:
            return self.review.title
        return readable_title(ReviewArticle, self.history) if self.history else self.slug

    @cached_property
    def review(self) -> ReviewArticle | None:
        """The named version, unless it is withheld or its review was retracted after it."""
        if "retracted" in self.since:
            return None
        revision = self.history[self.version - 1].readable if self.history else None
        return ReviewArticle(revision.data) if revision else None

    @cached_property
    def current(self) -> ReviewArticle | None:
        revision = self.history[-1].readable if self.history else None
        return ReviewArticle(revision.data) if revision else None

    @property
    def since(self) -> list[str]:
        """What has been done to the review since that version, such as "corrected"."""
        if not self.history:
            return ["removed"]
        return list(dict.fromkeys(_DONE_TO[each.kind] for each in self.history[self.version :]))

    @property
    def news(self) -> str:
        return f"The review of {self.title} has since been {get_text_list([*self.since], 'and')}."

    @property
    def why_no_pick(self) -> str:
        """Why the review, as it stands now, cannot be a pick. Empty if it can."""
        if not self.current:
            return "its review is retracted" if self.history else "its review is not published"
        if self.current.unsafe:
            return "its review finds it unsafe"
        return "its grade is pending" if self.current.pending else ""

    def withdrawal(self, kind: str | None) -> Withdrawal | None:
        """What ended a call of this kind on the named version. Only a new call can replace it."""
        if not self.history:
            return Withdrawal("its review is not published", None)
        named = self.history[self.version - 1].approval
        for later in self.history[self.version :]:
            if not later.approval:
                return Withdrawal("its review was retracted", later)
            revision = later.approval.revision
            if kind == "pick" and revision.unsafe:
                return Withdrawal("its review found it unsafe", later)
            if kind == "pick" and revision.pending:
                return Withdrawal("its grade became pending", later)
            if kind == "avoid" and named and named.revision.unsafe and not revision.unsafe:
                return Withdrawal("its review stopped finding it unsafe", later)
        return None

    @property
    def conclusion(self) -> str:
        """What a call on it rests on. A correction that leaves this alone leaves the call alone."""
        if not (review := self.current):
            return ""
        said = [review.verdicts["verdict"], review.score["grade"] or "no grade"]
        if review.unsafe:
            said.append("unsafe")
        if retractions := [each.number for each in self.history if each.is_retraction]:
            said.append(f"published again as version {retractions[-1] + 1}")
        return ", ".join(said)


def members_of(named: Sequence[Json]) -> list[Member]:
    """Look up the versions that a round-up's revision names."""
    found = _histories([each["slug"] for each in named])
    members = []
    for each in named:
        history = found.get(each["slug"], [])
        signed = [p.approval.sha256 for p in history if p.approval and p.number == each["version"]]
        if signed != [each["sha256"]]:
            history = []  # Another review has taken the address of a removed example.
        members.append(Member(each["slug"], each["version"], history))
    return members


def newest(slugs: Sequence[str]) -> list[Member]:
    """Look up each review's last version that is no retraction."""
    found = _histories(slugs)
    members = []
    for slug in slugs:
        history = found.get(slug, [])
        version = max((each.number for each in history if each.approval), default=0)
        members.append(Member(slug, version, history))
    return members


def _histories(slugs: Sequence[str]) -> dict[str, list[Publication]]:
    found: dict[str, list[Publication]] = {}
    published = Publication.objects.filter(document__kind=Review.KIND, document__slug__in=slugs)
    for each in published.signed().select_related("document"):
        found.setdefault(each.document.slug, []).append(each)
    return found
