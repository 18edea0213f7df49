"""What Django's own ETags and connection checks, and django-csp's header, would cost a reader."""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.speed import sites
from rocky.commands.site import open_site
from tests.support.servers import Postgres

CSP = ("rocky.middleware.content_security_policy", "csp.middleware.CSPMiddleware")
ETAGS = "django.middleware.http.ConditionalGetMiddleware"


def run(args: argparse.Namespace, folder: Path) -> None:
    with Postgres() as server:
        os.environ.update(sites.loaded(folder, 25, database=server.url))
        open_site()
        taken = _microseconds(_ways())
    for name, cost in taken.items():
        print(f"{name:28}{cost:6.0f} µs{cost / taken['as it is']:7.2f}")


def _ways() -> dict[str, Callable[[], object]]:
    from django.conf import settings
    from django.core.handlers.wsgi import WSGIHandler
    from django.db import connection
    from django.http import HttpResponse
    from django.test import RequestFactory, override_settings

    from reviews.tool_reviews.pages import views

    def bare(request: object, text: str) -> HttpResponse:
        headers = {"Cache-Control": "no-cache", "Content-Length": len(body := text.encode())}
        return HttpResponse(body, headers=headers)

    environ = RequestFactory(headers={"Host": "localhost"}).get("/reviews/tool-1/").environ

    def served(middleware: list[str], *, checks: bool = False) -> Callable[[], object]:
        with override_settings(MIDDLEWARE=middleware):
            site = WSGIHandler()
        serve = bare if ETAGS in middleware else views.serve

        def request() -> None:
            connection.health_check_enabled, views.serve = checks, serve
            site(dict(environ), lambda status, headers: None).close()

        return request

    usual = settings.MIDDLEWARE
    return {
        "as it is": served(usual),
        "CSPMiddleware": served([CSP[1] if name == CSP[0] else name for name in usual]),
        "ConditionalGetMiddleware": served([ETAGS, *usual]),
        "CONN_HEALTH_CHECKS": served(usual, checks=True),
    }


def _microseconds(ways: dict[str, Callable[[], object]]) -> dict[str, float]:
    taken: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(3_000):
        for name, request in ways.items():
            start = time.perf_counter()
            request()
            taken[name].append(1e6 * (time.perf_counter() - start))
    return {name: statistics.median(times) for name, times in taken.items()}
