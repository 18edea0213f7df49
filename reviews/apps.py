from importlib import import_module
from importlib.util import find_spec

from django.apps import AppConfig
from django.urls import register_converter
from django.urls.converters import IntConverter

# Each has `urls`. One that is a kind of document also has `kind`, which registers it.
FEATURES = ["reviews.tool_reviews", "reviews.audits", "reviews.team", "reviews.publishing"]


class RowId(IntConverter):
    """`<id:pk>` in a route: a number small enough for a database to look up."""

    regex = "[0-9]{1,18}"


class ReviewsConfig(AppConfig):
    name = "reviews"

    def ready(self) -> None:
        register_converter(RowId, "id")
        for feature in FEATURES:
            if find_spec(f"{feature}.kind"):
                import_module(f"{feature}.kind")
