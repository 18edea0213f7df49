"""A limit on the readers' requests that cost more than one index range."""

from typing import Any

from django.conf import settings
from django.core.cache.backends.locmem import LocMemCache
from rest_framework.throttling import SimpleRateThrottle


class SearchThrottle(SimpleRateThrottle):
    """Each web process counts for itself, so that a search never writes to the database."""

    cache = LocMemCache("searches", {"OPTIONS": {"MAX_ENTRIES": 10_000}})

    def get_rate(self) -> str | None:
        limit = settings.SEARCHES_PER_MINUTE
        return f"{limit}/minute" if limit else None

    def get_cache_key(self, request: Any, view: Any) -> str:
        return self.get_ident(request)[:100].encode().hex()


def seconds_to_wait(request: Any) -> int:
    """Count a search against its client's address. It may go ahead if this is 0."""
    throttle: Any = SearchThrottle()
    return 0 if throttle.allow_request(request, None) else int(throttle.wait() or 0) + 1
