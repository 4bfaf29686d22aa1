"""Has anything changed? Both ways of asking need no help from those who write.

`edition` is one cheap query, and moves with every commit. `Reads` says whether a commit touched
what some piece of work had read.
"""

import os
import pickle
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from functools import cache
from hashlib import blake2b
from math import inf
from typing import Any, TypeVar

from django.db import Error, connection
from django.utils import timezone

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


def fetch(sql: str, params: Any) -> list[Any]:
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
        self.expires_at = inf
        """When the clock alone is known to change the work's outcome, in monotonic time."""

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
                and all(_digest(fetch(sql, params)) == was for sql, params, was in self._queries)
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


def depend_on(current: Callable[[], T], mark: Callable[[T], object]) -> T:
    """Read something that has changed only when its `mark` has, whatever its queries find.

    It suits what a process keeps in memory, and queries that are about more than is shown.
    """
    with _noted_by(None):
        found = current()
    if reads := _noting.get():
        reads._marks.append((lambda: mark(current()), mark(found)))
    return found


def changes_at(moment: datetime) -> None:
    """Say that what is being read will be shown otherwise then, with no commit."""
    if reads := _noting.get():
        left = (moment - timezone.now()).total_seconds()
        reads.expires_at = min(reads.expires_at, time.monotonic() + left)
