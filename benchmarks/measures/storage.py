"""The Arena's part of the database, indexes included."""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.db import connection
from django.db.models import Func, IntegerField, QuerySet, Sum

from benchmarks.bench import MB, Bench, Figure
from brier_cup.audit import kinds
from brier_cup.audit.models import Note, Seal, SealedFact, Timestamp
from brier_cup.fixtures_app.models import Competition
from brier_cup.markets.models import PolyMarket

MOST_MB, LARGEST = 250, 5
TABLE_AND_INDEXES = {
    "postgresql": "SELECT pg_table_size(%(table)s), pg_indexes_size(%(table)s)",
    "sqlite": "SELECT total(pgsize * (type = 'table')), total(pgsize * (type = 'index')) "
    "FROM sqlite_master JOIN dbstat('main', 1) USING (name) WHERE tbl_name = %(table)s",
}
COLUMN_BYTES = {
    "postgresql": "pg_column_size(%(expressions)s)",
    "sqlite": "length(CAST(%(expressions)s AS BLOB))",
}


def _rows() -> Iterator[QuerySet[Any]]:
    arena = Competition.everything.get(slug=Competition.ARENA)
    own = [
        model
        for model in apps.get_models()
        if model._meta.app_label == "arena" or model.__module__ == PolyMarket.__module__
    ]
    yield from (model._base_manager.all() for model in own)
    for kind, model in kinds.MODELS.items():
        if model not in own:
            yield kinds.belonging(kind, arena)
    yield from (each._base_manager.filter(competition=arena) for each in (Seal, SealedFact, Note))
    yield Timestamp.objects.filter(seal__competition=arena)


def _weight(rows: QuerySet[Any]) -> int:
    template = COLUMN_BYTES[connection.vendor]
    sums = {
        f"{field.name}_bytes": Sum(Func(field.name, template=template, output_field=IntegerField()))
        for field in rows.model._meta.concrete_fields
    }
    return sum(filter(None, rows.aggregate(**sums).values()))


def _bytes(rows: QuerySet[Any]) -> float:
    """A table that the Cup shares is split by its rows' bytes, and its indexes by their number."""
    with connection.cursor() as cursor:
        cursor.execute(TABLE_AND_INDEXES[connection.vendor], {"table": rows.model._meta.db_table})
        table, indexes = map(float, cursor.fetchone())
    whole = rows.model._base_manager.all()
    if (count := rows.count()) == (total := whole.count()):
        return table + indexes
    return count and table * _weight(rows) / _weight(whole) + indexes * count / total


def measure(bench: Bench) -> Iterator[Figure]:
    parts = sorted(((_bytes(rows) / MB, rows.model.__name__) for rows in _rows()), reverse=True)
    largest = ", ".join(f"{name} {part:.0f}" for part, name in parts[:LARGEST])
    total = sum(part for part, _ in parts)
    yield Figure.at_most("The Arena's part of the database", total, MOST_MB, "MB", largest)
