"""Has anything in the database changed? One cheap query, with no help from those who write."""

import os
import sqlite3
import threading
from functools import cache

from django.db import connection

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
