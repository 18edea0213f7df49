"""The part of `rocky.urls` that is the same for everyone."""

from importlib import import_module
from typing import Any

from django.urls import include, path

from reviews.apps import FEATURES


def routes(*names: str) -> list[Any]:
    """The lists with these names, from each feature's `urls`."""
    modules = [import_module(f"{feature}.urls") for feature in FEATURES]
    return [route for name in names for urls in modules for route in getattr(urls, name, [])]


urlpatterns = [
    path("api/v1/", include(routes("public_api"))),
    path("", include((routes("public"), "public"))),
]
