"""Facts from a git history. Every key is optional, so a file may state only what is known."""

from typing import Annotated, Literal

from pydantic import Field, StrictBool

from scoring.formats.schema import Day, Format, Lower, Number

MAX_PERIODS = 120
MAX_BURSTS = 10
MAX_FUNNELS = 50

Count = Annotated[int, Field(strict=True, ge=0)]
Share = Annotated[Number, Field(ge=0, le=1)]
Unit = Literal["day", "week", "month", "quarter", "year"]
FunnelKind = Literal["signup", "pricing", "waitlist", "referral"]


class Period(Format):
    start: Day
    commits: Count


class Timeline(Format):
    """Commits in consecutive periods of one length, the empty ones too."""

    unit: Lower[Unit]
    periods: Annotated[tuple[Period, ...], Field(max_length=MAX_PERIODS)]


class Burst(Format):
    """Days that hold an outsize share of the history."""

    start: Day
    end: Day
    commits: Count
    share: Share


class Funnel(Format):
    """A README link that leads towards a sale."""

    kind: Lower[FunnelKind]
    url: str
    path: str
    line: Count
    quote: str


class Provenance(Format):
    """What the history behind `commit` shows. An incomplete history has no figures."""

    commit: str | None = None
    history_complete: StrictBool | None = None
    commits: Count | None = None
    first_commit: Day | None = None
    last_commit: Day | None = None
    human_authors: Count | None = None
    bot_authors: Count | None = None
    bot_commits: Count | None = None
    active_days: Count | None = None
    top_author_share: Share | None = None
    bursts: Annotated[tuple[Burst, ...], Field(max_length=MAX_BURSTS)] | None = None
    funnels: Annotated[tuple[Funnel, ...], Field(max_length=MAX_FUNNELS)] | None = None
    timeline: Timeline | None = None
