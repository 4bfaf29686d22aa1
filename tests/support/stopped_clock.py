"""A clock for SQLite that only the test moves, so that hours can pass between stamps."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from django.db import connection

NOON = datetime(2026, 3, 7, 12, tzinfo=UTC)


def at(time):
    """That day's "15:00" or "15:00:30"."""
    return datetime.fromisoformat(f"{NOON:%Y-%m-%d}T{time}Z")


class StoppedClock:
    def __init__(self):
        self.now = NOON

    def set(self, time):
        assert at(time) >= self.now
        self.now = at(time)

    def wait(self, seconds):
        self.now += timedelta(seconds=seconds)


@pytest.fixture
def clock(committed_db):
    """Shadows SQLite's own time functions, which the stamps and the triggers read."""
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL binds a column's default to its own clock")
    clock = StoppedClock()

    def shadow(name, *args):
        now = f"{clock.now:%Y-%m-%d %H:%M:%S.%f}"
        args = [now if str(each).lower() == "now" else each for each in args]
        return real.execute(f"SELECT {name}({','.join('?' * len(args))})", args).fetchone()[0]

    with closing(sqlite3.connect(":memory:")) as real:
        connection.ensure_connection()
        for name in ("strftime", "julianday"):
            connection.connection.create_function(name, -1, partial(shadow, name))
        yield clock
        connection.close()
