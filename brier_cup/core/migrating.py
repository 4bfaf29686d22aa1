"""Migrating all at once or not at all.

Django commits each migration, and often its note of that migration, separately. A kill between
the two leaves tables that the next run tries to create again. A kill before the end also leaves
the triggers lifted, and the defaults unseated.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from django.apps import apps
from django.db import transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from brier_cup.core.db import take_turn


@contextmanager
def all_or_nothing(connection: BaseDatabaseWrapper) -> Iterator[None]:
    """A second run waits here, and then finds nothing left to do."""
    # SQLite rebuilds tables with foreign keys off, and cannot turn them off in a transaction.
    with connection.constraint_checks_disabled(), transaction.atomic(using=connection.alias):
        take_turn("migrate")
        yield


def is_unborn(connection: BaseDatabaseWrapper) -> bool:
    """It is empty, or holds only the bare tables of a first migration that never finished."""
    tables = set(connection.introspection.table_names())
    tables.discard(MigrationRecorder.Migration._meta.db_table)
    if tables - {model._meta.db_table for model in apps.get_models(include_auto_created=True)}:
        return False
    with connection.cursor() as cursor:
        for table in tables:
            cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1")
            if cursor.fetchone():
                return False
    applied = MigrationRecorder(connection).applied_migrations()
    return applied.keys() <= MigrationLoader(None).disk_migrations.keys()


def start_over_if_unborn(connection: BaseDatabaseWrapper) -> None:
    """Versions that migrated step by step could leave such tables unrecorded."""
    if is_unborn(connection):
        with connection.schema_editor() as editor:
            for table in connection.introspection.table_names():
                editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
