"""The few places where SQLite and PostgreSQL need different words."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from django.db import connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.executor import MigrationExecutor
from django.db.models.expressions import RawSQL
from django.db.models.functions import Now

CLOCK_SQL = {
    # SQLite holds 'now' still for a whole statement, triggers included.
    "sqlite": "strftime('%Y-%m-%d %H:%M:%f', 'now')",
    # PostgreSQL's now() is the transaction's start, which a caller could hold open.
    "postgresql": "clock_timestamp()",
}


class DatabaseClock(Now):
    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return CLOCK_SQL["postgresql"], []


def database_now() -> datetime:
    """The time on the clock that stamps facts, which may not be this host's."""
    connection = connections["default"]
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {CLOCK_SQL[connection.vendor]}")
        now: str | datetime = cursor.fetchone()[0]
    return datetime.fromisoformat(now).replace(tzinfo=UTC) if isinstance(now, str) else now


def take_turn(name: str) -> None:
    """Until this transaction ends, hold back any other that asks for the same name.

    SQLite needs nothing: its immediate transactions already run one at a time.
    """
    connection = connections["default"]
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [name])


@contextmanager
def in_turn(name: str) -> Iterator[None]:
    """A transaction that starts with `take_turn`. It can decorate a function too."""
    with transaction.atomic():
        take_turn(name)
        yield


def id_list(ids: Iterable[int]) -> RawSQL:
    """For `__in`. The ORM would take longer over thousands of parameters than the query takes."""
    return RawSQL(",".join(f"{pk:d}" for pk in ids) or "NULL", ())


def is_migrated(connection: BaseDatabaseWrapper) -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())
