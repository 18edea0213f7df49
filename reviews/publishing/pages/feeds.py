"""The Atom feed and the sitemap."""

import re
from datetime import datetime
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib.sitemaps import Sitemap
from django.contrib.syndication.views import Feed
from django.core.paginator import Page, Paginator
from django.urls import reverse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape

from reviews.models import Bulletin, Entry
from reviews.publishing.kinds import KINDS

FEED_LENGTH = 50

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class News(NamedTuple):
    publications: tuple[int, ...]
    """The ids of those that it comes of. They rise with time, so they order the feed."""
    url: str
    headline: str
    lead: str
    at: datetime


class SiteFeed(Feed[News, None]):
    """A correction or a retraction comes as a new entry, so that subscribers hear of it."""

    feed_type = Atom1Feed
    title = author_name = settings.SITE_NAME
    subtitle = "Reviews of software tools that you can check"
    link = f"{settings.SITE_URL}/"
    feed_url = f"{settings.SITE_URL}/feed.xml"

    def items(self) -> list[News]:
        entries = Entry.objects.only("url", "headline", "lead", "published_at").order_by("-pk")
        news = [
            News((each.pk,), each.url, each.headline, each.lead, each.published_at)
            for each in entries[:FEED_LENGTH]
        ]
        bulletins = Bulletin.objects.order_by("-cause_id").values_list(
            "cause", "entry", "entry__url", "headline", "lead", "cause__at"
        )
        for cause, entry, url, headline, lead, at in bulletins[:FEED_LENGTH]:
            news.append(News((cause, entry), url, headline, lead, at))
        return sorted(news, reverse=True)[:FEED_LENGTH]

    def item_title(self, item: News) -> Any:
        return _NOT_XML.sub(" ", item.headline)

    def item_description(self, item: News) -> str:
        # Atom summaries are HTML here, so text is escaped for that as well as for XML.
        return escape(_NOT_XML.sub(" ", item.lead))

    def item_link(self, item: News) -> str:
        return settings.SITE_URL + item.url

    def item_guid(self, item: News) -> str:
        return f"{self.item_link(item)}#{'-'.join(map(str, item.publications))}"

    def item_updateddate(self, item: News) -> datetime:
        return item.at


class _Pages(Paginator[Any]):
    """Pages are counted and cut in an index of ids. Only one page's rows are read."""

    def page(self, number: int | str) -> Page[Any]:
        page = super().page(number)
        entries = Entry.objects.filter(pk__in=page.object_list, retracted=False)
        page.object_list = entries.only("url", "published_at").order_by("pk")
        return page


class KindSitemap(Sitemap[Entry]):
    limit = 2_000

    def __init__(self, kind: str) -> None:
        self.entries = Entry.objects.filter(kind=kind).order_by("pk")

    @property
    def paginator(self) -> Paginator[Any]:
        return _Pages(self.entries.values("pk"), self.limit)

    def location(self, item: Entry) -> str:
        return item.url

    def lastmod(self, item: Entry) -> datetime:
        return item.published_at

    def get_latest_lastmod(self) -> datetime | None:
        return self.entries.values_list("published_at", flat=True).last()


class PageSitemap(Sitemap[str]):
    def items(self) -> list[str]:
        return [name for kind in KINDS.values() for name in kind.index_pages]

    def location(self, item: str) -> str:
        return reverse(item)
