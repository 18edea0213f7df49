"""The frame around every reader's page. It holds nothing of any review, so it is rendered once."""

import re
from functools import cache

from django.conf import settings
from django.template.loader import render_to_string
from django.utils.safestring import mark_safe

# Stored pages hold this where the site's address goes, so that they survive a move. Text from
# users cannot imitate it, since their "<" is always escaped.
ORIGIN = mark_safe("<origin>")

_SLOT = mark_safe("<slot>")


def page(head: str, body: str) -> str:
    top, middle, bottom = _frame()
    return "".join([top, head, middle, body, bottom]).replace(ORIGIN, settings.SITE_URL)


def compact(html: str) -> str:
    """Drop a template's indentation, from HTML that has no preformatted text."""
    return re.sub(r"\s*\n\s*", "\n", html).strip()


@cache
def _frame() -> list[str]:
    return compact(render_to_string("publishing/pages/shell.html", {"slot": _SLOT})).split(_SLOT)
