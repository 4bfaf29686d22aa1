"""Moving a SQLite install into an empty PostgreSQL, with every id and stamp as it was."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import psycopg
from django.apps import apps
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.db import DatabaseError, connection, connections, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.sqlite3.base import DatabaseWrapper

from brier_cup.core import backups, copiers, presence, triggers
from brier_cup.core.db import in_turn
from brier_cup.core.errors import Refused
from brier_cup.core.jobs import Progress, quietly
from brier_cup.core.text import counted

SOURCE = "source"
ROWS_AT_ONCE = 200
BOOKKEEPING = {"django_migrations", "django_content_type", "auth_permission"}

_STRING_OR_EXPONENT = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|(-?[\d.]+e\+\d+)')

Model = type[models.Model]


def _json_text(value: object) -> str:
    """jsonb would hand 1e+16 back as an integer, and a seal tells that from a float."""
    return _STRING_OR_EXPONENT.sub(
        lambda found: f"{Decimal(found[1]):.1f}" if found[1] else found[0],
        json.dumps(value, sort_keys=True),
    )


def _rows(model: Model, using: str) -> Iterator[tuple[Any, ...]]:
    """As the product reads them, so that equal rows mean an equal record."""
    fields = model._meta.local_concrete_fields
    documents = [(at, f) for at, f in enumerate(fields) if isinstance(f, models.JSONField)]
    table: models.QuerySet[Any] = models.QuerySet(model, using=using).order_by("pk")
    for stored in table.values_list(*(f.attname for f in fields)).iterator(ROWS_AT_ONCE):
        row = list(stored)
        for at, field in documents:
            if row[at] is not None or not field.null:
                row[at] = _json_text(row[at])
        yield tuple(row)


def _copy(model: Model) -> int:
    table, quoted = model._meta.db_table, connection.ops.quote_name
    columns = ", ".join(quoted(str(f.column)) for f in model._meta.local_concrete_fields)
    count = checksum = 0
    try:
        with (
            connection.cursor() as cursor,
            cursor.copy(f"COPY {quoted(table)} ({columns}) FROM STDIN") as copy,
        ):
            for row in _rows(model, SOURCE):
                copy.write_row(row)
                count, checksum = count + 1, checksum + hash(row)
    except psycopg.Error as error:
        raise Refused(f"PostgreSQL refuses a row of {table}: {error}") from error
    if checksum != sum(map(hash, _rows(model, connection.alias))):
        raise Refused(f"PostgreSQL would not keep the rows of {table} exactly.")
    return count


@contextmanager
def _opened(file: Path) -> Iterator[BaseDatabaseWrapper]:
    """In one transaction, so that every table is read at the same moment."""
    options: Any = {**connection.settings_dict, "NAME": str(file), "OPTIONS": {}}
    source = connections[SOURCE] = DatabaseWrapper(options, SOURCE)
    try:
        with transaction.atomic(using=SOURCE):
            yield source
    finally:
        source.close()
        del connections[SOURCE]


def _refuse_data() -> None:
    with connection.cursor() as cursor:
        for table in sorted(set(connection.introspection.table_names()) - BOOKKEEPING):
            cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1")
            if cursor.fetchone():
                raise Refused(
                    f"The PostgreSQL database has data, in {table}. Create a new one, and run no "
                    "other command on it first: even `migrate` seats the default roster."
                )


def _continue_ids(source: BaseDatabaseWrapper, tables: list[Model]) -> None:
    """From SQLite's own counters, so that not even a deleted row's id comes again."""
    with source.cursor() as cursor:
        last = dict(cursor.execute("SELECT name, seq FROM sqlite_sequence").fetchall())
    with connection.cursor() as cursor:
        for model in tables:
            if key := model._meta.auto_field:
                table = model._meta.db_table
                cursor.execute(
                    "SELECT setval(pg_get_serial_sequence(%s, %s), %s, false)",
                    [table, key.column, last.get(table, 0) + 1],
                )


def _fill(source: BaseDatabaseWrapper, progress: Progress) -> int:
    every = apps.get_models(include_auto_created=True)
    tables = [model for model in every if model._meta.managed and not model._meta.proxy]
    names = ", ".join(connection.ops.quote_name(model._meta.db_table) for model in tables)
    call_command("migrate", verbosity=0)
    connection.check_constraints()  # a table with checks pending cannot be emptied or altered
    triggers.remove(connection)  # they would stamp every fact anew
    with connection.cursor() as cursor:
        cursor.execute(f"TRUNCATE {names}")  # of what `migrate` has just seeded
    total = 0
    for model in tables:
        if count := _copy(model):
            progress(f"{model._meta.db_table}: {counted(count, 'row')}")
            total += count
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE {names}")  # first, or the checks below would scan whole tables
    connection.check_constraints()
    _continue_ids(source, tables)
    triggers.install(connection)
    return total


def move(file: Path, progress: Progress = quietly) -> int:
    """All or nothing, and the file stays as it is. Returns the number of rows."""
    if connection.vendor != "postgresql":
        raise Refused("Set DATABASE_URL to the PostgreSQL database that the install moves to.")
    if backups.check_source(copiers.Sqlite(), file):
        raise Refused(
            f"{file} is from an older version. Run `brier-cup migrate` on it first, with "
            f"DATABASE_URL=sqlite:///{file.resolve()}"
        )
    presence.require_solitude()
    try:
        with _opened(file) as source, in_turn("move"):
            _refuse_data()
            return _fill(source, progress)
    except (Refused, DatabaseError) as error:
        raise Refused(f"Nothing was moved. {error}") from error
    finally:
        ContentType.objects.clear_cache()  # it holds the ids that `migrate` gave out
