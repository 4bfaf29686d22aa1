"""Emptying the test database after a test that committed.

Django's flush must drop every trigger, and then puts back triggers, content types and
permissions, which takes longer than most tests do.
"""

import sqlite3

from django.db import connection, transaction

from brier_cup.core import triggers


def snapshot():
    """Call this on the fresh database. What it returns resets it, or is False if it cannot."""
    return _of_sqlite() if connection.vendor == "sqlite" else _of_postgresql()


def _of_sqlite():
    fresh = sqlite3.connect(":memory:")
    connection.ensure_connection()
    connection.connection.backup(fresh)

    def reset():
        connection.ensure_connection()
        fresh.backup(connection.connection)
        return True

    return reset


def _ask(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchall()


def _digests(tables):
    each = "SELECT '{0}', md5(string_agg(t::text, '' ORDER BY t::text)) FROM \"{0}\" t"
    return dict(_ask(" UNION ALL ".join(map(each.format, tables))))


def _of_postgresql():
    tables = connection.introspection.django_table_names(only_existing=True)
    seeded = {table: digest for table, digest in _digests(tables).items() if digest}
    may_skip_triggers = _ask("SHOW is_superuser") == [("on",)]

    def reset():
        if not may_skip_triggers or _digests(seeded) != seeded or triggers.missing(connection):
            return False
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET LOCAL session_replication_role = replica")
            cursor.execute(";".join(f'DELETE FROM "{t}"' for t in tables if t not in seeded))
        return True

    return reset


def hang_up_on_others():
    """A connection that a thread left open would pass for a server, and block dropping."""
    if connection.vendor == "postgresql":
        _ask(
            "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity "
            "WHERE usename = current_user AND datname = current_database() "
            "AND pid <> pg_backend_pid()"
        )
