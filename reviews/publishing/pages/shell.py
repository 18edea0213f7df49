"""The frame around every reader's page. It holds nothing of any review, so it is rendered once."""

import re
from functools import cache

from django.conf import settings
from django.template import Origin
from django.template.loader import render_to_string
from django.template.loaders import filesystem
from django.utils.safestring import mark_safe

# Stored pages hold this where the site's address goes, so that they survive a move. Text from
# users cannot imitate it, since their "<" is always escaped.
ORIGIN = mark_safe("<origin>")

_SLOT = mark_safe("<slot>")


def page(head: str, body: str) -> str:
    top, middle, bottom = _frame()
    return "".join([top, head, middle, body, bottom]).replace(ORIGIN, settings.SITE_URL)


class Loader(filesystem.Loader):
    """Templates without their indentation, which would be a third of every page."""

    def get_contents(self, origin: Origin) -> str:
        return re.sub(r"(?m)^ +", "", super().get_contents(origin))


@cache
def _frame() -> list[str]:
    return render_to_string("publishing/pages/shell.html", {"slot": _SLOT}).split(_SLOT)
