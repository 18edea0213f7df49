"""The Atom feed and the sitemap."""

import re
from datetime import datetime
from typing import Any

from django.conf import settings
from django.contrib.sitemaps import Sitemap
from django.contrib.syndication.views import Feed
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape

from reviews.models import Listing

FEED_LENGTH = 50

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class ReviewFeed(Feed[Listing, None]):
    """A correction or a retraction comes as a new entry, so that subscribers hear of it."""

    feed_type = Atom1Feed
    title = author_name = settings.SITE_NAME
    subtitle = "Reviews of software tools that you can check"
    link = f"{settings.SITE_URL}/"
    feed_url = f"{settings.SITE_URL}/feed.xml"

    def items(self) -> QuerySet[Listing]:
        listings = Listing.objects.only("slug", "headline", "lead", "published_at")
        return listings.order_by("-pk")[:FEED_LENGTH]

    def item_title(self, item: Listing) -> Any:
        return _NOT_XML.sub(" ", item.headline)

    def item_description(self, item: Listing) -> str:
        # Atom summaries are HTML here, so text is escaped for that as well as for XML.
        return escape(_NOT_XML.sub(" ", item.lead))

    def item_link(self, item: Listing) -> str:
        return settings.SITE_URL + reverse("public:review", args=[item.slug])

    def item_guid(self, item: Listing) -> str:
        return f"{self.item_link(item)}#{item.pk}"

    def item_updateddate(self, item: Listing) -> datetime:
        return item.published_at


class ReviewSitemap(Sitemap[Listing]):
    limit = 2_000

    def items(self) -> QuerySet[Listing]:
        return Listing.objects.filter(retracted=False).only("slug", "published_at").order_by("pk")

    def location(self, item: Listing) -> str:
        return reverse("public:review", args=[item.slug])

    def lastmod(self, item: Listing) -> datetime:
        return item.published_at

    def get_latest_lastmod(self) -> datetime | None:
        return Listing.objects.order_by("-pk").values_list("published_at", flat=True).first()
