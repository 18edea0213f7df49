"""Writing a backup, and loading one.

After the header, a backup's records are sections: an object that names a table or a file, then
that table's rows or that file's pieces.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any

from django.apps.registry import Apps
from django.core.files.storage import default_storage
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.exceptions import IrreversibleError

from reviews.models import Document, User
from reviews.team.verbs import schema
from reviews.team.verbs.backups import archive, files, tables
from scoring.formats import InputError
from scoring.models import WeightSet


@dataclass
class Contents:
    rows: int = 0
    files: int = 0

    def __str__(self) -> str:
        return f"{self.rows:,} rows and {self.files:,} file{'' if self.files == 1 else 's'}"


def back_up(*, path: Path, now: datetime) -> Contents:
    """Write the site as it is at one moment. It is not migrated, and it may be running."""
    contents = Contents()
    archive.write(path, _records(contents, now))
    return contents


def restore(*, path: Path) -> Contents:
    """Load a backup into an empty site, all or nothing.

    The database is left at the schema that the backup was made with; migrate it afterwards.
    """
    _require_empty()
    archive.verify(path)
    records = archive.read(path)
    header = next(records)
    if _numbers(header["release"]) > _numbers(version("rocky")):
        raise InputError(
            f"{path} is from a newer release of Rocky ({header['release']}); upgrade Rocky first"
        )
    migrations = {(app, name) for app, name in header["migrations"]}
    schema.require_known(migrations, of=str(path))
    try:
        schema.migrate_to(migrations)
    except IrreversibleError:
        raise InputError(f"{path} is older than this database; restore into a new one") from None
    return _load(records, schema.models_after(migrations), path)


def _records(contents: Contents, now: datetime) -> Iterator[Any]:
    with tables.one_moment():
        if not (migrations := schema.applied()):
            raise InputError("there is no site to back up; check ROCKY_HOME and DATABASE_URL")
        schema.require_known(migrations, of="the database")
        yield {"release": version("rocky"), "at": now.isoformat(), "migrations": sorted(migrations)}
        for model in tables.carried(schema.models_after(migrations)):
            yield {"model": model._meta.label_lower, "columns": tables.columns(model)}
            for row in tables.dump(model):
                contents.rows += 1
                yield row
    # A file is stored before the row that names it, so every file that those rows name is there.
    for name, pieces in files.dump():
        contents.files += 1
        yield {"file": name}
        yield from pieces


def _load(records: Iterator[Any], apps: Apps, path: Path) -> Contents:
    contents = Contents()
    models = tables.carried(apps)
    added: list[str] = []
    try:
        with transaction.atomic(durable=True):
            tables.clear(models)
            for head, body in _sections(records):
                if name := head.get("file"):
                    if not default_storage.exists(name):
                        added.append(name)
                    files.load(body)
                    contents.files += 1
                    continue
                model = apps.get_model(head["model"])
                try:
                    tables.load(model, head["columns"], body)
                except (DataError, IntegrityError) as error:
                    raise InputError(f"{path}: {head['model']}: {error}") from None
                contents.rows += model._base_manager.count()
            tables.reset_sequences(models)
    except BaseException as error:
        for name in added:
            default_storage.delete(name)
        if isinstance(error, IntegrityError):
            raise InputError(f"{path}: a row refers to one that is missing: {error}") from None
        raise
    return contents


def _sections(records: Iterable[Any]) -> Iterator[tuple[dict[str, Any], Iterator[Any]]]:
    head: dict[str, Any] = {}

    def head_of(record: Any) -> dict[str, Any]:
        nonlocal head
        head = record if isinstance(record, dict) else head
        return head

    for key, section in groupby(records, head_of):
        yield key, (record for record in section if record is not key)


def _require_empty() -> None:
    """Refuse a site that is in use. Leftovers, such as the first account's link, may go."""
    existing = connection.introspection.table_names()
    for model, what in ((User, "accounts"), (Document, "documents"), (WeightSet, "weights")):
        if model._meta.db_table in existing and model._base_manager.exists():
            raise InputError(
                f"this site already has {what}; restore into a new ROCKY_HOME or a new database"
            )


def _numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release)[:3]]
