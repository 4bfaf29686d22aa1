"""Scenes that many tests start from, built once and then copied.

Only SQLite copies a database in a few milliseconds, so PostgreSQL builds each scene every time.
"""

import sqlite3
import time
from contextlib import closing
from copy import deepcopy
from hashlib import sha1
from pathlib import Path

from django.db import connection

from brier_cup.leaderboard import sources
from brier_cup.leaderboard.arena import books
from brier_cup.settlement import sheets

FRESH_SECONDS = 20  # a scene's times count from when it was built
HEADER = 100  # bytes, with counters that move while the rows do not

_kept = {}
copied = False
"""Whether this test's database holds a copy, which no rollback undoes."""


def shared(build, *args):
    """What `build(*args)` stores and returns, copied if it lately ran on the very same rows.

    It is for a fixture whose work is all in the database, and depends on no setting or patch.
    A folder among `args` must be only for scratch, as any other is taken to do as well.
    """
    if connection.vendor != "sqlite" or connection.savepoint_ids:
        return build(*args)
    connection.ensure_connection()
    rows = sha1(connection.connection.serialize()[HEADER:]).digest()
    key = build, rows, *(each for each in args if not isinstance(each, Path))
    for old in [each for each, (until, *_) in _kept.items() if until < time.monotonic()]:
        del _kept[old]
    if key in _kept:
        _load(_kept[key][1])
    else:
        until, made = time.monotonic() + FRESH_SECONDS, build(*args)
        _kept[key] = until, bytearray(connection.connection.serialize()), made
    return deepcopy(_kept[key][2])


def _load(image):
    global copied
    copied, database = True, connection.connection
    image[18:20] = 1, 1  # a database in memory cannot be in WAL mode
    database.rollback()
    with closing(sqlite3.connect(":memory:")) as source:
        source.deserialize(image)
        source.backup(database)
    if connection.in_atomic_block:
        database.execute("BEGIN IMMEDIATE")
    # These would know the facts, and serve what another test worked out from them.
    sheets._keeper._state = books._keeper._state = None
    sources._read.cache_clear()
