"""Appending very many facts."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from django.db import connections

from brier_cup.core.facts import Fact

BATCH = 1000
T = TypeVar("T")


def batches(items: Iterable[T]) -> Iterator[list[T]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, BATCH)), [])


def append_all(model: type[Fact], facts: Iterator[Fact]) -> None:
    """Like `bulk_create`, which is slow here: it compiles `recorded_at`'s default for every row.

    On SQLite every other writer waits meanwhile. The triggers apply as to any insert.
    """
    connection = connections["default"]
    quote = connection.ops.quote_name
    fields = [f for f in model._meta.concrete_fields if not (f.primary_key or f.has_db_default())]
    statement = (
        f"INSERT INTO {quote(model._meta.db_table)} "
        f"({', '.join(quote(str(field.column)) for field in fields)}) "
        f"VALUES ({', '.join(['%s'] * len(fields))})"
    )
    rows = (
        [field.get_db_prep_save(getattr(fact, field.attname), connection) for field in fields]
        for fact in facts
    )
    with connection.cursor() as cursor:
        for batch in batches(rows):
            cursor.executemany(statement, batch)
