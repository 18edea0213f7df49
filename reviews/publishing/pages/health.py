"""Whether the site can do its work."""

from contextlib import closing
from datetime import timedelta

from celery import current_app
from django.conf import settings
from django.db import Error, connection
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from kombu.exceptions import OperationalError

from reviews.models import Site

MISSED_ROUNDS = 6
PATIENCE_SECONDS = 2


@require_safe
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    """503 only without the database: readers need no more, and jobs wait safely for the rest."""
    try:
        _knock()
        seen = Site.current().worker_seen_at
    except Error:
        parts = {"database": "down", "worker": "unknown"}
    else:
        lately = timezone.now() - timedelta(seconds=MISSED_ROUNDS * settings.SWEEP_SECONDS)
        parts = {"database": "ok", "worker": "ok" if seen and seen > lately else "down"}
    parts["broker"] = _broker()
    if parts["database"] != "ok":
        return JsonResponse({"status": "down", **parts}, status=503)
    return JsonResponse({"status": "ok" if set(parts.values()) == {"ok"} else "degraded", **parts})


def _knock() -> None:
    """Open a new connection, which times out on a frozen server where a query would hang."""
    if connection.vendor == "postgresql":
        with closing(connection.copy()) as probe:
            probe.settings_dict["OPTIONS"]["connect_timeout"] = PATIENCE_SECONDS
            probe.ensure_connection()


def _broker() -> str:
    try:
        with current_app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except (OperationalError, OSError):
        return "down"
    return "ok"
