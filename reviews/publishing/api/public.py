"""The base of the endpoints that anyone may read, and what a list says of a stray filter."""

from collections.abc import Collection, Iterable

from rest_framework.views import APIView

from scoring.formats import jsontext

JSON = "application/json"
MAX_WARNINGS = 10


class PublicView(APIView):
    authentication_classes = ()
    permission_classes = ()


def with_warnings(given: Iterable[str], known: Collection[str]) -> dict[str, list[str]]:
    """The key that names the parameters which a list ignored. It is absent if there were none."""
    ignored = [name for name in given if name not in (*known, "format")][:MAX_WARNINGS]
    takes = f"This list takes {', '.join(known)}."
    return (
        {"warnings": [f"{name[:100]!r} was ignored. {takes}" for name in ignored]}
        if ignored
        else {}
    )


def page_of(stored: Iterable[str], following: str | None, warnings: dict[str, list[str]]) -> str:
    """A list's JSON, around results that are JSON already."""
    return f'{{"results":[{",".join(stored)}],{jsontext.dumps({"next": following} | warnings)[1:]}'
