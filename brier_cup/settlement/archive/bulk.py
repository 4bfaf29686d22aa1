"""Appending very many facts."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from django.db import connections
from django.db.models import Field

from brier_cup.core.facts import Fact
from brier_cup.core.tables import batches

BATCH = 1000


def _preparing(field: "Field[Any, Any]") -> Callable[[object], Any]:
    """Most of a column is the very object of the row above, and need not be converted again."""
    connection = connections["default"]
    last = prepared = object()

    def prepare(value: object) -> object:
        nonlocal last, prepared
        if value is not last:
            last, prepared = value, field.get_db_prep_save(value, connection)
        return prepared

    return prepare


def append_all(model: type[Fact], facts: Iterator[Fact], *, also: Sequence[str] = ()) -> None:
    """Like `bulk_create`, which is slow here: it compiles `recorded_at`'s default for every row.

    A column with a default in the database is written only if `also` names it. Each fact is read
    before the next is drawn. On SQLite every other writer waits meanwhile. The triggers apply as
    to any insert.
    """
    connection = connections["default"]
    quote = connection.ops.quote_name
    fields = [
        f
        for f in model._meta.concrete_fields
        if f.name in also or not (f.primary_key or f.has_db_default())
    ]
    statement = (
        f"INSERT INTO {quote(model._meta.db_table)} "
        f"({', '.join(quote(str(field.column)) for field in fields)}) "
        f"VALUES ({', '.join(['%s'] * len(fields))})"
    )
    columns = [(field.attname, _preparing(field)) for field in fields]
    rows = ([prepare(getattr(fact, name)) for name, prepare in columns] for fact in facts)
    with connection.cursor() as cursor:
        for batch in batches(rows, BATCH):
            cursor.executemany(statement, batch)
