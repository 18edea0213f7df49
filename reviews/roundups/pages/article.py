"""A round-up as readers are served it."""

from functools import cached_property
from typing import Any

from django.db.models import Model
from django.utils.text import Truncator

from reviews.models import Bulletin, Membership, Publication, RoundupListing
from reviews.publishing.pages import prose
from reviews.publishing.pages.article import Article
from reviews.roundups.content import RoundupRevision
from reviews.roundups.pages import columns
from reviews.roundups.pages.members import Member, members_of
from reviews.roundups.pages.table import Table
from reviews.roundups.pages.views import FEWEST, MOST
from reviews.tool_reviews.content import Json
from scoring.formats import jsontext

_ORDER = {"pick": 0, None: 1, "avoid": 2}


class RoundupArticle(Article):
    kind = "roundup"
    feature = "roundups"
    listing = RoundupListing

    def __init__(self, frozen: RoundupRevision) -> None:
        self.frozen: RoundupRevision = frozen
        self.slug = frozen["slug"]
        self.title = frozen.get("question") or self.slug

    @classmethod
    def noun(cls) -> str:
        return "round-up"

    @cached_property
    def members(self) -> list[Member]:
        """The picks first, and those to avoid last."""
        kinds = {call["review"]: call.get("kind") for call in reversed(self._calls)}
        return sorted(members_of(self.frozen["reviews"]), key=lambda m: _ORDER[kinds.get(m.slug)])

    @cached_property
    def calls(self) -> list[Json]:
        """A call is `withdrawn`, with the reason, once its review no longer bears it out."""
        members = {member.slug: member for member in self.members}
        calls = []
        for call in self._calls:
            if not (member := members.get(call["review"])):
                continue
            shown = {**call, "member": member, "withdrawn": ""}
            if withdrawal := member.withdrawal(call.get("kind")):
                shown |= {"withdrawn": withdrawal.why, "cause": withdrawal.cause}
                if call.get("kind") == "avoid":
                    # An accusation must not outlive its evidence.
                    shown |= {"label": "", "why": ""}
            calls.append(shown)
        return calls

    @cached_property
    def table(self) -> Table:
        shown: list[Any] = [
            columns.column(member.review, member.version) | {"marks": self._marks(member)}
            for member in self.members
            if member.review
        ]
        return Table(shown)

    @property
    def comparable(self) -> list[str]:
        """Its live reviews, if a comparison can take them all."""
        slugs = [member.slug for member in self.members if member.current]
        return slugs if FEWEST <= len(slugs) <= MOST else []

    @property
    def byline(self) -> str:
        return str(self.frozen.get("byline", ""))

    @property
    def headline(self) -> str:
        example = " (example)" if self.frozen.get("example") else ""
        return f"Round-up{example}: {self.title}"

    @property
    def lead(self) -> str:
        picks = (
            call for call in self.calls if call.get("kind") == "pick" and not call["withdrawn"]
        )
        said = " ".join(f"{call.get('label')}: {call['member'].title}." for call in picks)
        return said or Truncator(prose.to_plain(self.frozen.get("body", ""))).chars(240)

    def summary(self) -> dict[str, Any]:
        keys = ("review", "kind", "label", "why")
        return super().summary() | {
            "question": self.title,
            "summary": self.lead,
            "example": self.frozen.get("example", False),
            "reviews": [
                {"slug": m.slug, "title": m.title, "version": m.version, "since": m.since}
                for m in self.members
            ],
            "calls": [
                {key: call[key] for key in keys} | {"withdrawn": call["withdrawn"] or None}
                for call in self.calls
            ],
        }

    def texts_by_heading(self) -> dict[str, str]:
        calls = (f"{c['member'].title}: {c['kind']}. {c['label']}. {c['why']}" for c in self.calls)
        return {
            "Question": self.title,
            "Calls": "\n".join(calls),
            "Reviews": "\n".join(f"{each.title}, version {each.version}" for each in self.members),
            "Write-up": self.frozen.get("body", ""),
            "Byline": self.byline,
        }

    def texts(self) -> list[str]:
        return [*self.texts_by_heading().values(), *(task.wording for task in self.table.tasks)]

    def bulletins(self) -> list[Bulletin]:
        news = {}
        for call in self.calls:
            if cause := call.get("cause"):
                what = "pick of" if call["kind"] == "pick" else "advice to avoid"
                lead = f"Our {what} {call['member'].title} is withdrawn, as {call['withdrawn']}."
                headline = f"Call withdrawn: {self.headline}"
                news[cause] = Bulletin(cause=cause, headline=headline, lead=lead)
        return list(news.values())

    def fill_listing(self, row: RoundupListing, live: Publication, whole: str) -> None:
        row.question = self.title
        row.roundup_json = whole
        if not live.is_retraction:
            table = self.table.data()
            for review in table["reviews"]:
                review.pop("partial_score", None)
            row.roundup_json = jsontext.dumps(jsontext.loads(whole) | {"table": table})

    def index_rows(self, row: RoundupListing) -> list[Model]:
        """Memberships belong to the publication, so they outlast its being rendered again."""
        if row.retracted or Membership.objects.filter(roundup=row.pk).exists():
            return []
        return [
            Membership(roundup=row.publication, review=member.history[member.version - 1])
            for member in self.members
            if member.history
        ]

    @cached_property
    def _calls(self) -> list[Any]:
        return sorted(self.frozen.get("calls", []), key=lambda call: _ORDER[call.get("kind")])

    def _marks(self, member: Member) -> list[tuple[str, str]]:
        own = (call for call in self.calls if call["member"] is member and not call["withdrawn"])
        stamps = {"pick": ("yes", "Pick"), "avoid": ("no", "Avoid")}
        marks = list(dict.fromkeys(stamps[call["kind"]] for call in own if "kind" in call))
        return marks + [("mixed", f"Since {done}") for done in member.since]
