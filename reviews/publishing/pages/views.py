"""Readers' pages that every kind of document has, and the ones for crawlers."""

from django.conf import settings
from django.contrib.sitemaps import Sitemap
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe

from reviews.models import Publication
from reviews.publishing.kinds import KINDS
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
    closed = "".join(f"Disallow: /{path}/\n" for path in ("accounts", "admin", "desk"))
    text = f"User-agent: *\n{closed}Sitemap: {settings.SITE_URL}/sitemap.xml\n"
    return serve(request, text, "text/plain; charset=utf-8")


class PageSitemap(Sitemap[str]):
    def items(self) -> list[str]:
        return [name for kind in KINDS.values() for name in kind.index_pages]

    def location(self, item: str) -> str:
        return reverse(item)
