"""Which migrations the database has had, and moving it to exactly some others."""

from collections.abc import Collection

from django.apps.registry import Apps
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from scoring.formats import InputError

Key = tuple[str, str]


def applied() -> set[Key]:
    """The installed apps' migrations that have been run."""
    loader = MigrationLoader(connection)
    return {key for key in loader.applied_migrations if key[0] in loader.migrated_apps}


def require_known(keys: Collection[Key], *, of: str) -> None:
    loader = MigrationLoader(None)
    known = set(loader.disk_migrations)
    for squash in loader.replacements.values():
        known.update(squash.replaces)
    if unknown := sorted(set(keys) - known):
        raise InputError(
            f"{of} is from a newer release of Rocky (it has had the migration "
            f"{'.'.join(unknown[0])}); upgrade Rocky first"
        )


def models_after(keys: Collection[Key]) -> Apps:
    """The models as they were when just these migrations had been run."""
    loader = MigrationLoader(None)
    return loader.project_state([key for key in keys if key in loader.graph.nodes]).apps


def migrate_to(keys: Collection[Key]) -> None:
    """Undo the migrations that are not among these, then run those that are missing."""
    for backwards in (True, False):
        executor = MigrationExecutor(connection)
        done = executor.loader.applied_migrations.keys()
        due = done - set(keys) if backwards else set(keys) - done
        plan = [
            (migration, backwards)
            for migration, _ in executor.migration_plan(executor.loader.graph.leaf_nodes(), True)
            if (migration.app_label, migration.name) in due
        ]
        executor.migrate(None, plan[::-1] if backwards else plan)
