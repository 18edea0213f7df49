"""A page as its reader sees it."""

import html

from django.utils.html import strip_tags


def words(response):
    return " ".join(html.unescape(strip_tags(response.text)).split())
