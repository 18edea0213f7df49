"""Reviews as a kind of document."""

from datetime import datetime

from django.db.models import Q

from reviews.models import Job
from reviews.publishing.kinds import Context, Kind, register
from reviews.tool_reviews.content import paths
from reviews.tool_reviews.desk.fields import FIELDS
from reviews.tool_reviews.desk.tabs import TABS
from reviews.tool_reviews.pages.article import ReviewArticle
from reviews.tool_reviews.pages.feeds import ReviewSitemap
from reviews.tool_reviews.verbs import watch
from reviews.tool_reviews.verbs.working_copy import WorkingReview


class Reviews(Kind):
    working_copy, article = WorkingReview, ReviewArticle
    tabs, fields, publish_tab = TABS, FIELDS, "publish"
    jobs = {
        "snapshot": (Job.Queue.DEFAULT, "reviews.tool_reviews.verbs.snapshots.fetch_snapshot"),
        "quote_check": (Job.Queue.DEFAULT, "reviews.tool_reviews.verbs.checking.run_check"),
        "watch": (Job.Queue.AUDITS, "reviews.tool_reviews.verbs.watch.run_watch"),
    }
    queues = {"stale": ("Stale", Q(review__watch__stale=True, live__approval__isnull=False))}
    queue_joins = {"stale": ["review__watch"]}
    sitemaps = {"reviews": ReviewSitemap}
    index_pages = ["public:list", "public:method"]

    def context(self, copy: WorkingReview, saved: str | None) -> Context:
        # The desk names private files too.
        files = {"attachments": copy.content.get("attachments", [])}
        context: Context = {"review": ReviewArticle(copy.signed | files)}
        if saved and (row := copy.outline.row_of(saved)):
            # Removing a row carries the whole row as it was seen, which now includes this edit.
            rows, key = paths.split(row)
            context |= {"path": row, "values": paths.get(copy.content, row), "rows": rows}
            context["found"] = copy.quotes.claims.get(key)
            context["judged"] = next((j for j in copy.quotes.findings if j.finding.id == key), None)
        return context

    def start_nightly_jobs(self, *, now: datetime) -> None:
        watch.watch_all(now=now)


REVIEWS = register(Reviews())
