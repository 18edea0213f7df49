"""The project's start-up. Settings that cannot work are caught here, and not at the first job."""

from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from django.apps import AppConfig
from django.conf import settings
from django.core import checks
from django.core.checks import Error
from django.core.signals import request_started

from reviews.evidence import scratch
from rocky.middleware import drop_if_hung_up


class RockyConfig(AppConfig):
    name = "rocky"

    def ready(self) -> None:
        checks.register(check_settings, "rocky")
        request_started.connect(drop_if_hung_up)
        scratch.keep_in(settings.HOME / "scratch")
        # The package's own __init__ stays empty, so this is where Celery learns of its broker.
        import_module("rocky.celery")


def check_settings(**kwargs: Any) -> Iterator[Error]:
    url = urlsplit(settings.SITE_URL)
    if url.scheme not in ("http", "https") or not url.hostname or url.path:
        yield Error(
            f"ROCKY_URL is {settings.SITE_URL!r}, which is not the address of a whole site.",
            hint="Give a scheme and a host, such as https://reviews.example.org.",
            id="rocky.E001",
        )
    for variable, extra, module, wanted in (
        ("CELERY_BROKER_URL", "redis", "redis", settings.CELERY_BROKER_URL.startswith("redis")),
        ("ROCKY_S3_BUCKET", "s3", "storages", "S3" in settings.STORAGES["default"]["BACKEND"]),
    ):
        if wanted and not find_spec(module):
            yield Error(
                f"{variable} needs a package that is not installed.",
                hint=f"Install rocky[{extra}].",
                id="rocky.E002",
            )
