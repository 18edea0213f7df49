"""Readers' pages that every kind of document has, and the ones for crawlers."""

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from reviews.models import Publication
from reviews.publishing.content.diff import Difference
from reviews.publishing.listings import lookup
from reviews.publishing.pages import shell
from reviews.publishing.pages.article import Article, notice, readable_title
from reviews.publishing.pages.shell import serve


@require_safe
def live(request: HttpRequest, article: type[Article], slug: str) -> HttpResponse:
    if not (row := lookup.find(slug, "head", "body", model=article.listing)):
        raise Http404
    return serve(request, shell.page(row[0], row[1]))


@require_safe
def version(request: HttpRequest, article: type[Article], slug: str, number: int) -> HttpResponse:
    shown, history = published(article, slug, number)
    if not shown.approval:
        raise Http404
    if shown.withheld:
        page = notice(readable_title(article, history), shown.document.public_url, shown, history)
        return serve(request, shell.page(*page), status=410)
    return serve(request, shell.page(*article(shown.approval.revision.data).html(shown, history)))


@require_safe
def changes(request: HttpRequest, article: type[Article], slug: str, number: int) -> HttpResponse:
    """What a version changed from the one before it. Neither is quoted if one is withheld."""
    shown, history = published(article, slug, number)
    before = next((each for each in reversed(history[: number - 1]) if each.approval), None)
    if not (before and shown.approval):
        raise Http404
    differences = None
    if before.readable and shown.readable:
        old, new = (article(each.data).said() for each in (before.readable, shown.readable))
        pairs = ((heading, old.get(heading, ""), new.get(heading, "")) for heading in new | old)
        differences = [(heading, Difference("", a, b)) for heading, a, b in pairs if a != b]
    context = {
        "title": readable_title(article, history),
        "url": shown.document.public_url,
        "before": before,
        "shown": shown,
        "differences": differences,
    }
    page = shell.titled(
        f"What changed: {context['title']}", "publishing/pages/changes.html", context
    )
    return serve(request, page, status=410 if differences is None else 200)


def published(
    article: type[Article], slug: str, number: int | None = None
) -> tuple[Publication, list[Publication]]:
    """One version, by default the live one, and the whole history. Raises `Http404`."""
    document = article.listing._default_manager.filter(slug=slug).values("publication__document")
    history = list(Publication.objects.filter(document__in=document).signed())
    number = len(history) if number is None else number
    if not 1 <= number <= len(history):
        raise Http404
    return history[number - 1], history


@require_safe
def robots(request: HttpRequest) -> HttpResponse:
    closed = "".join(f"Disallow: /{path}/\n" for path in ("accounts", "admin", "desk", "reply"))
    text = f"User-agent: *\n{closed}Sitemap: {settings.SITE_URL}/sitemap.xml\n"
    return serve(request, text, "text/plain; charset=utf-8")
