"""What a snapshot says the tool is, and where the review says otherwise."""

import re
from collections.abc import Iterator, Mapping
from typing import TypedDict

from reviews.evidence.snapshots import About
from reviews.tool_reviews.content.draft import Draft
from scoring.scorecard.locks import Notice

MAX_TAGS = 2_000
FIELDS = {
    "name": "title",
    "description": "description",
    "licence": "licence",
    "version": "tested_with.version",
}

_VERSION = re.compile(
    r"(?<![\d.])(\d+(?:\.\d+)+|(?:(?<=v)|^)\d+\b)((?:[-.]?(?:a|b|rc|alpha|beta|dev|post|pre)[-.]?\d*\b)?)"
)


class Facts(TypedDict, total=False):
    """`was` holds what earlier snapshots said otherwise, until the review is next published."""

    now: dict[str, str]
    was: dict[str, str]
    tags: dict[str, str]
    omissions: str
    sort: str
    """In words, such as "an MCP server"."""
    package: str
    """The published package that its README installs."""


def description_of(about: About, commit: str | None, tags: Mapping[str, str]) -> dict[str, str]:
    """What a snapshot says of its tool. A tag on its commit stands in for a missing version."""
    tagged = (name for name, at in tags.items() if at == commit and _number(name))
    return {
        "name": about.name,
        "description": about.description[:1000],
        "licence": about.licence,
        "version": about.version or next(tagged, ""),
    }


def changed(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """The old values of what differs. A commit with no version has not changed it."""
    differing = (key for key in before if before[key].casefold() != after[key].casefold())
    return {
        key: before[key] for key in differing if key == "licence" or (before[key] and after[key])
    }


def facts(earlier: Facts, now: dict[str, str], tags: Mapping[str, str]) -> Facts:
    versions = sorted(filter(_number, tags), key=len)[:MAX_TAGS]
    was = changed(earlier.get("now", {}) | earlier.get("was", {}), now)
    return {"now": now, "was": was, "tags": {name: tags[name] for name in versions}}


def tested_tag(draft: Draft, known: Facts) -> str:
    """The tag of the version that was tested, if the snapshot is of another."""
    tags = _tags(draft, known)
    return tags[0] if tags and _is_of_another_version(draft, known) else ""


def warnings(draft: Draft, known: Facts) -> Iterator[Notice]:
    now = known.get("now", {})
    tested = _tested(draft)
    if omissions := known.get("omissions"):
        yield Notice(omissions, "snapshot")
    given = draft.snapshot.given if draft.snapshot else None
    if given and not given.address and (given.program or draft.lab):
        cure = "Pin it again, and say where it came from."
        yield Notice(f"Readers are not told where to get {given.name}. {cure}", "snapshot")
    stated = {
        "name": draft.title,
        "description": draft.description,
        "licence": draft.licence,
        "version": tested,
    }
    for key, old in known.get("was", {}).items():
        if stated[key].casefold() != now[key].casefold() and not (key == "version" and tested):
            change = f"The tool’s {key} has changed from {_quoted(old)} to {_quoted(now[key])}."
            yield Notice(f"{change} The review gives {_quoted(stated[key])}.", FIELDS[key])
    if _is_of_another_version(draft, known):
        other = f"is of version {now['version']}" if now["version"] else "is of another commit"
        tag = tested_tag(draft, known)
        cure = f"Pin the tag {tag}, or test again." if tag else "Make the two agree."
        yield Notice(
            f"It was tested with {tested}, but the snapshot {other}. {cure}", FIELDS["version"]
        )


def _is_of_another_version(draft: Draft, known: Facts) -> bool:
    tags = _tags(draft, known)
    tested = _number(_tested(draft))
    if not (tested and known.get("now")) or any(known["tags"][tag] == draft.commit for tag in tags):
        return False
    version = _number(known["now"]["version"])
    return version != tested if version else bool(tags)


def _tags(draft: Draft, known: Facts) -> list[str]:
    tested = _number(_tested(draft))
    return [tag for tag in known.get("tags", {}) if _number(tag) == tested] if tested else []


def _tested(draft: Draft) -> str:
    return draft.tested_with.version if draft.tested_with else ""


def _number(text: str) -> str:
    """Normalise a version, so that `v1.2.0` and `tool-1.2` agree. Empty if there is none."""
    found = _VERSION.search(text.lower())
    return re.sub(r"(\.0)+$", "", found[1]) + re.sub(r"[-.]", "", found[2]) if found else ""


def _quoted(text: str) -> str:
    return f"“{text}”" if text else "none"
