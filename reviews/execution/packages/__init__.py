"""Published packages, from this machine's own registries. Nothing of a package is run here."""

from reviews.execution.packages.advertised import advertised_in
from reviews.execution.packages.fetching import fetch, fetch_pinned, newest_version
from reviews.execution.packages.names import Asked, asked_for

__all__ = ["Asked", "advertised_in", "asked_for", "fetch", "fetch_pinned", "newest_version"]
