"""The part of `rocky.urls` that is the same for everyone."""

from importlib import import_module
from typing import Any

from django.urls import include, path

from reviews.apps import FEATURES


def routes(*names: str) -> list[Any]:
    """Collect the routes that each feature's `urls` lists under these names."""
    modules = [import_module(f"{feature}.urls") for feature in FEATURES]
    found: list[Any] = []
    for name in names:
        for urls in modules:
            found.extend(getattr(urls, name, []))
    return found


urlpatterns = [
    path("api/v1/", include(routes("public_api"))),
    path("", include((routes("public"), "public"))),
]
