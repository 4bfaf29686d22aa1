"""Rows out, as a spreadsheet."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from io import StringIO
from itertools import islice
from typing import Any, TypeVar

Row = Mapping[str, Any]
T = TypeVar("T")
R = TypeVar("R")

ROWS_AT_ONCE = 128
LINE_END = csv.excel.lineterminator
_FORMULA_STARTS = ("=", "+", "-", "@")


def iso(time: datetime) -> str:
    return time.isoformat().replace("+00:00", "Z")


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return iso(value)
    # A spreadsheet would run such text as a formula. Real numbers are left alone.
    if isinstance(value, str) and (
        value.startswith(("\t", "\r")) or value.lstrip().startswith(_FORMULA_STARTS)
    ):
        return f"'{value}"
    return value


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    return iter(lambda: list(islice(rest, size)), [])


def in_batches(items: Iterable[T], rows_of: Callable[[list[T]], Iterable[R]]) -> Iterator[R]:
    """For rows that are dear to make: only those about to be written are."""
    for batch in batches(items, ROWS_AT_ONCE):
        yield from rows_of(batch)


def _lines(rows: Iterable[Sequence[object]]) -> str:
    out = StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()


def csv_cells(values: Iterable[object]) -> str:
    """Part of a line, for a table so long that what its rows share is worth writing only once."""
    return _lines([list(map(_cell, values))]).removesuffix(LINE_END)


def csv_pieces(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[str]:
    """The heading, and then `ROWS_AT_ONCE` rows at a time."""
    yield _lines([columns])
    cells = ([_cell(row.get(column)) for column in columns] for row in rows)
    while piece := _lines(islice(cells, ROWS_AT_ONCE)):
        yield piece


def to_csv(columns: Sequence[str], rows: Iterable[Row]) -> str:
    return "".join(csv_pieces(columns, rows))
