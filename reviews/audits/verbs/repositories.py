"""What a repository is called: on the board, in a title, and on GitHub."""

from urllib.parse import urlsplit

from django.conf import settings


def identity(url: str) -> str:
    """The same for every spelling of one repository's checked URL."""
    return url.lower().partition("://")[2].removesuffix(".git")


def short_name(url: str) -> str:
    return urlsplit(url).path.strip("/").removesuffix(".git")[:300]


def on_github(url: str) -> str | None:
    """`owner/name`, if the repository is on the GitHub that this site is set up for."""
    return short_name(url) if url.startswith(f"{settings.GITHUB_URL}/") else None
