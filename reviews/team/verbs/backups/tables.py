"""Rows as JSON values that mean the same on SQLite and on PostgreSQL.

Each model stands for its own table alone, so a child of `Document` does not repeat its parent.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from types import SimpleNamespace
from typing import Any

from django.apps import apps as installed
from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Field, Model, TextField
from django.db.models.functions import Cast

BATCH = 100

Row = list[Any]


def carried(apps: Apps) -> list[type[Model]]:
    """Every model that has a table, but for those whose class says `backed_up = False`."""
    left_out = {
        model._meta.label_lower
        for model in installed.get_models()
        if not getattr(model, "backed_up", True)
    }
    return [
        model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.can_migrate(connection) and model._meta.label_lower not in left_out
    ]


def columns(model: type[Model]) -> list[str]:
    return [field.name for field in model._meta.local_concrete_fields if not field.generated]


@contextmanager
def one_moment() -> Iterator[None]:
    """A transaction that sees the database as it is now, and that holds up no writer."""
    # This also opens the connection, which would otherwise reset SQLite's mode below.
    names = connection.introspection.django_table_names(only_existing=True)
    if connection.vendor == "postgresql":
        with transaction.atomic(durable=True), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            # Only a migration waits for this lock. A table that one rewrote would look empty.
            for name in map(connection.ops.quote_name, names):
                cursor.execute(f"LOCK TABLE {name} IN ACCESS SHARE MODE")
            yield
    else:
        sqlite: Any = connection
        usual = sqlite.transaction_mode
        sqlite.transaction_mode = "DEFERRED"
        try:
            with transaction.atomic(durable=True):
                yield
        finally:
            sqlite.transaction_mode = usual


def dump(model: type[Model]) -> Iterator[Row]:
    fields = _fields(model, columns(model))
    wanted = [Cast(f.attname, TextField()) if _is_text(f) else f.attname for f in fields]
    for row in model._base_manager.order_by().values_list(*wanted).iterator(BATCH):
        yield list(map(_to_json, fields, row))


def load(model: type[Model], names: Sequence[str], rows: Iterable[Row]) -> None:
    """Insert rows just as they are.

    `save()` would stamp new times and try an UPDATE, which some tables forbid. Tables may come in
    any order, since foreign keys are checked when the transaction ends.
    """
    fields = _fields(model, names)
    quote = connection.ops.quote_name
    columns = ", ".join(quote(str(field.column)) for field in fields)
    placeholders = ", ".join("%s" for _ in fields)
    sql = f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({placeholders})"
    values = (list(map(_to_database, fields, row)) for row in rows)
    with connection.cursor() as cursor:
        while batch := list(islice(values, BATCH)):
            cursor.executemany(sql, batch)


def clear(models: Iterable[type[Model]]) -> None:
    _run(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}" for model in models)


def reset_sequences(models: Sequence[type[Model]]) -> None:
    _run(connection.ops.sequence_reset_sql(no_style(), models))


def _run(statements: Iterable[str]) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


def _fields(model: type[Model], names: Sequence[str]) -> list[Field[Any, Any]]:
    by_name = {field.name: field for field in model._meta.local_concrete_fields}
    return [by_name[name] for name in names]


def _is_text(field: Field[Any, Any]) -> bool:
    """Whether a column is copied as raw text, since parsing JSON may respell its numbers."""
    return field.get_internal_type() in ("TextField", "JSONField")


def _to_json(field: Field[Any, Any], value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    holder: Any = SimpleNamespace(**{field.attname: value})
    return field.value_to_string(holder)


def _to_database(field: Field[Any, Any], value: Any) -> Any:
    if value is None or _is_text(field):
        return value
    return field.get_db_prep_save(field.to_python(value), connection)
