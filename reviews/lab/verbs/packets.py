"""The site's packets: those that Rocky ships, and the versions that people have made since."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache

from django.core.files import File
from django.db import IntegrityError, transaction
from django.db.models import OuterRef, Subquery

from reviews.lab.engine import recipe
from reviews.lab.engine.recipe import Source
from reviews.lab.verbs import fixtures
from reviews.models import PacketVersion, Role, User
from reviews.publishing.errors import Refused
from reviews.publishing.verbs.common import log, require, written
from scoring.formats import InputError

_CHANGED = "Someone else has just changed this packet. Start from theirs."


@dataclass(frozen=True)
class Current:
    """A packet's newest version. Number 0 is the one that Rocky ships."""

    source: Source
    number: int


def every() -> dict[str, Current]:
    newest = PacketVersion.objects.filter(name=OuterRef("name")).values("pk")[:1]
    rows = PacketVersion.objects.filter(pk=Subquery(newest))
    made = {row.name: Current(source_of(row), row.number) for row in rows}
    return dict(sorted((_shipped() | made).items()))


def named(name: str) -> Current:
    if row := PacketVersion.objects.filter(name=name).first():
        return Current(source_of(row), row.number)
    if name not in _shipped():
        raise InputError(f"packet: this site has none named {name!r}, only {', '.join(every())}")
    return _shipped()[name]


def for_category(category: str) -> str:
    """The name of the category's packet, if it has one. The site's own come first."""
    for name, current in sorted(every().items(), key=lambda item: item[1].number == 0):
        if category in (name, *current.source.packet.categories):
            return name
    return ""


def source_of(row: PacketVersion) -> Source:
    return Source(text=row.text, fixtures=row.fixtures)


def edited(name: str, text: str, archive: File[bytes] | None, drop_fixtures: bool) -> Source:
    """Build a packet's source from its form. A new packet has no `name` yet."""
    kept = named(name).source.fixtures if name and not drop_fixtures else ()
    source = Source(text=text, fixtures=fixtures.stored(archive) if archive else kept)
    if name and source.packet.name != name:
        raise InputError(f"name: a packet keeps its name, {name!r}. Make a new packet instead.")
    return source


def require_addable(source: Source, note: str, replaces: int | None, actor: User) -> None:
    """`replaces` is the number of the version that was edited, or `None` for a new packet."""
    require(actor, Role.APPROVER)
    current = every().get(source.packet.name)
    if current and current.source.sha256 == source.sha256:
        return
    if current and replaces is None:
        raise InputError(f"name: there is already a packet named {source.packet.name!r}.")
    if current and current.number != replaces:
        raise Refused(_CHANGED)
    written(note, asking="Say what changed, and why.")


def add_version(
    *, source: Source, note: str, replaces: int | None, actor: User, now: datetime
) -> None:
    """Put a packet in force, once it has passed its check."""
    require_addable(source, note, replaces, actor)
    name = source.packet.name
    current = every().get(name)
    if current and current.source.sha256 == source.sha256:
        return
    try:
        with transaction.atomic():
            added = PacketVersion.objects.create(
                name=name,
                number=(replaces or 0) + 1,
                sha256=source.sha256,
                text=source.text,
                fixtures=[each.data() for each in source.fixtures],
                note=note,
                created_by=actor,
                created_at=now,
            )
            log(None, "changed a packet", f"{added}: {note}", actor=actor, now=now)
    except IntegrityError:
        raise Refused(_CHANGED) from None


@cache
def _shipped() -> dict[str, Current]:
    """They build their fixtures in `setup`, and so have no files."""
    return {
        name: Current(recipe.load_packet(recipe.SHIPPED / name)[0], 0) for name in recipe.shipped()
    }
