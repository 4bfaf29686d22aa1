import gc
import sqlite3
from contextlib import closing, suppress

import pytest
from django.db import connection

from brier_cup.bots import limits, registry


def open_cursors():
    found = []
    for each in gc.get_objects():
        if issubclass(type(each), sqlite3.Cursor) and each.connection is connection.connection:
            with suppress(sqlite3.ProgrammingError):
                each.fetchall()
                found.append(each)
    return found


@pytest.mark.skipif(connection.vendor != "sqlite", reason="needs SQLite")
def test_a_request_that_meets_the_write_lock_leaves_no_cursor_to_the_collector(
    committed_db, monkeypatch
):
    """Another thread could collect it while holding that lock, and hang for a minute."""
    monkeypatch.setattr(limits, "_unstored", {})
    bot, _ = registry.add("ada")
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as writer:
        writer.execute("BEGIN IMMEDIATE")
        gc.collect()
        gc.disable()
        try:
            assert limits.admit(bot) == 0
            assert open_cursors() == []
        finally:
            gc.enable()
    assert len(limits._unstored[bot.pk]) == 1
