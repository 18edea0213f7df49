"""The frame around every reader's page. It holds nothing of any document, and is rendered once."""

from collections.abc import Mapping
from functools import cache

from django.conf import settings
from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.safestring import mark_safe

# Stored pages hold this where the site's address goes, so that they survive a move. Text from
# users cannot imitate it, since their "<" is always escaped.
ORIGIN = mark_safe("<origin>")

_SLOT = mark_safe("<slot>")


def page(head: str, body: str) -> str:
    top, middle, bottom = _frame()
    return "".join([top, head, middle, body, bottom]).replace(ORIGIN, settings.SITE_URL)


def titled(title: str, template: str, context: Mapping[str, object]) -> str:
    """A page that needs nothing in its head but a title."""
    head = format_html("<title>{} · {}</title>", title, settings.SITE_NAME)
    return page(head, render_to_string(template, context))


def error_page(title: str, message: str) -> str:
    return render_to_string("error.html", {"title": title, "message": message})


@cache
def _frame() -> list[str]:
    return render_to_string("publishing/pages/shell.html", {"slot": _SLOT}).split(_SLOT)
