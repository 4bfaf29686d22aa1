"""Has anything changed? Both ways of asking need no help from those who write.

`edition` is one cheap query, and moves with every commit. `Reads` says whether a commit touched
what some piece of work had read.
"""

import os
import pickle
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from hashlib import blake2b
from typing import Any, TypeVar

from django.db import Error, connection

from brier_cup.core.db import CLOCK_SQL

T = TypeVar("T")

_ASKING_THE_TIME = {f"SELECT {clock}" for clock in CLOCK_SQL.values()}
_turn = threading.Lock()


@cache
def _watcher(file: str, process: int) -> sqlite3.Connection:
    """SQLite counts only others' commits, so this one never writes. A fork needs its own."""
    return sqlite3.connect(file, check_same_thread=False)


def edition() -> object:
    """Equal to an earlier answer in this process only if nothing has been committed since."""
    if connection.vendor == "sqlite":
        file = str(connection.settings_dict["NAME"])
        with _turn:
            return file, _watcher(file, os.getpid()).execute("PRAGMA data_version").fetchone()
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_current_snapshot()::text")
        return cursor.fetchone()


def edition_if_known() -> object:
    """While the database does not answer, an edition that equals no other."""
    try:
        return edition()
    except (Error, sqlite3.Error):
        connection.close()
        return object()


def _digest(rows: list[Any]) -> bytes:
    return blake2b(pickle.dumps(rows), digest_size=16).digest()


def _copy_rows(cursor: Any, into: list[Any]) -> None:
    """Each driver passes a row through its `row_factory` as it is fetched."""

    def copy(row: Sequence[Any]) -> Sequence[Any]:
        into.append(row)
        return row

    sqlite = isinstance(cursor, sqlite3.Cursor)
    cursor.row_factory = (lambda _, row: copy(row)) if sqlite else (lambda _: copy)


def _fetch(sql: str, params: Any) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return list(cursor.fetchall())


class Reads:
    """What some work read. If all of it would read the same, the work would give the same.

    Asking again takes about a tenth of the time of making a page.
    """

    def __init__(self) -> None:
        self._queries: list[tuple[str, Any, bytes]] = []
        self._marks: list[tuple[Callable[[], object], object]] = []
        self._repeatable = True

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Note what this thread reads."""
        made: list[tuple[str, Any, list[Any]]] = []

        def note(execute: Any, sql: str, params: Any, many: bool, context: dict[str, Any]) -> Any:
            result = execute(sql, params, many, context)
            if _noting.get() is not self or sql in _ASKING_THE_TIME:
                return result
            if sql.lstrip("( ").startswith("SELECT"):
                made.append((sql, params, []))
                _copy_rows(context["cursor"].cursor, made[-1][2])
            else:
                self._repeatable = False
            return result

        with _noted_by(self), connection.execute_wrapper(note):
            yield
        self._queries += [(sql, params, _digest(rows)) for sql, params, rows in made]

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        return sum(len(sql) + 32 * len(params or ()) for sql, params, _ in self._queries)

    def are_unchanged(self) -> bool:
        try:
            return (
                self._repeatable
                and all(ask() == mark for ask, mark in self._marks)
                and all(_digest(_fetch(sql, params)) == was for sql, params, was in self._queries)
            )
        except Error:
            return False  # the work will meet the same fault, and knows how to report it


_noting: ContextVar[Reads | None] = ContextVar("noting", default=None)


@contextmanager
def _noted_by(reads: Reads | None) -> Iterator[None]:
    before = _noting.set(reads)
    try:
        yield
    finally:
        _noting.reset(before)


def from_memory(current: Callable[[], T], mark: Callable[[T], object]) -> T:
    """Read what a process keeps up to date by itself. It has changed when its `mark` has.

    The queries that bring it up to date are not noted: they are about more than the reader wants.
    """
    with _noted_by(None):
        found = current()
    if reads := _noting.get():
        reads._marks.append((lambda: mark(current()), mark(found)))
    return found
