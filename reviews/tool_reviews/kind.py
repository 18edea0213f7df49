"""Reviews as a kind of document."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import datetime

from django.db.models import Q

from reviews.models import (
    Answer,
    Attachment,
    Document,
    Finding,
    Job,
    LabProtocol,
    LabRun,
    PacketVersion,
    Review,
    Upload,
    Watch,
)
from reviews.publishing.kinds import Context, Kind, Tab, register
from reviews.publishing.verbs.deletion import holding
from reviews.tool_reviews.content import carrying, paths, subject
from reviews.tool_reviews.content.quotes.redaction import secrets_in
from reviews.tool_reviews.desk.fields import FIELDS
from reviews.tool_reviews.desk.tabs import TABS, on_the_desk
from reviews.tool_reviews.pages.article import ReviewArticle
from reviews.tool_reviews.verbs import watch
from reviews.tool_reviews.verbs.working_copy import WorkingReview
from scoring.models import WeightSet
from scoring.scorecard import locks, wording

# As a bare `stale=True`, SQLite would not use the index.
_STALE = Watch.objects.filter(stale__in=[True]).values("review")


class Reviews(Kind):
    working_copy, article = WorkingReview, ReviewArticle
    tabs: Mapping[str, Tab] = TABS
    fields, publish_tab = FIELDS, "publish"
    jobs = {
        "snapshot": (Job.Queue.DEFAULT, "reviews.tool_reviews.verbs.snapshots.fetch_snapshot"),
        "quote_check": (Job.Queue.DEFAULT, "reviews.tool_reviews.verbs.checking.run_check"),
        "watch": (Job.Queue.AUDITS, "reviews.tool_reviews.verbs.watch.run_watch"),
    }
    queues = {
        "stale": ("Stale", Q(pk__in=_STALE, live__approval__isnull=False)),
        "answered": (
            "Answered",
            Q(pk__in=Answer.objects.filter(waiting=True).values("link__review")),
        ),
    }
    queue_joins = {"stale": ["review__watch"]}
    index_pages = ["public:list", "public:method"]

    def context(self, copy: WorkingReview, saved: str | None) -> Context:
        context: Context = {"review": (shown := on_the_desk(copy))}
        context |= {"why_pending": locks.why_pending(copy.draft), "hazards": wording.SAFETY_KINDS}
        if saved == "tested_with.version":
            context["tag"] = subject.tested_tag(copy.draft, copy.facts)
        if saved and (row := copy.outline.row_of(saved)):
            rows, key = paths.split(row)
            context["rows"] = rows
            context["found"] = copy.quotes.claims.get(key)
            context["origins"] = shown.origins_of(paths.checks_of(copy.content, key))
            context["carried"] = carrying.carried(copy.content).get(key)
            context["hides"] = copy.content.get("hides", {}).get(key)
            context["judged"] = next((j for j in copy.quotes.findings if j.finding.id == key), None)
        return context

    def subjects(self, document: Document) -> set[str]:
        repository = Review.objects.filter(pk=document.pk).values_list("repository", flat=True)
        return {document.slug, *repository} - {""}

    def about(self, subjects: Collection[str]) -> Iterable[int]:
        by_slug = Document.objects.filter(kind=Review.KIND, slug__in=subjects)
        by_repository = Review.objects.filter(repository__in=subjects)
        return {*by_slug.values_list("pk", flat=True), *by_repository.values_list("pk", flat=True)}

    def redacted(self) -> Iterator[tuple[int, str]]:
        findings = Finding.objects.filter(redacted=True).order_by()
        for review_id, quote in findings.values_list("review", "quote"):
            for secret in secrets_in(quote):
                yield review_id, secret

    def rules_version(self) -> int:
        return WeightSet.objects.values_list("version", flat=True).first() or 0

    def files_of(self, document: Document) -> set[str]:
        review = Review.objects.get(pk=document.pk)
        pin, kept = review.fields.get("snapshot", {}), (review.attachments, review.uploads)
        files = {sha256 for rows in kept for sha256 in rows.values_list("sha256", flat=True)}
        files |= {job.args.get("archive", "") for job in review.jobs.all()}
        for run in review.lab_runs.defer("report"):
            files |= {
                run.archive,
                *(f["sha256"] for s in run.recipe.values() for f in s["fixtures"]),
            }
        for protocol in LabProtocol.objects.filter(review=review):
            files |= {each["sha256"] for each in protocol.fixtures}
        return files | {pin.get("archive", ""), pin.get("diff", "")}

    def uses_file(self, sha256: str) -> bool:
        kept = (model.objects.filter(sha256=sha256) for model in (Attachment, Upload))
        columns = {
            Review: "fields",
            LabProtocol: "fixtures",
            PacketVersion: "fixtures",
            LabRun: "recipe",
        }
        naming = (holding(model, column, sha256) for model, column in columns.items())
        return any(
            rows.exists() for rows in (*kept, *naming, LabRun.objects.filter(archive=sha256))
        )

    def start_nightly_jobs(self, *, now: datetime) -> None:
        watch.watch_all(now=now)


REVIEWS = register(Reviews())
