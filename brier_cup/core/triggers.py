"""Turns the models' guards into triggers, installs them, and notices when one is gone.

They are installed after every `migrate`, not inside migrations, because SQLite drops a
table's triggers whenever a migration rebuilds it.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from django.apps import apps
from django.core import checks
from django.db import connections, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper

from brier_cup.core.db import CLOCK_SQL, is_migrated
from brier_cup.core.facts import Fact, Guard

PREFIX = "guard_"
APPEND_ONLY = "facts are append-only"
NO_REPLACING = "this row exists, and cannot be replaced"
NO_BACKDATING = "the database stamps recorded_at, so it cannot be supplied"


def _clash(model: type[models.Model], among: str = "TRUE") -> str:
    """True when NEW collides with a stored row on any unique key."""
    keys = [[field.column] for field in model._meta.fields if field.unique]
    columns = {field.name: field.column for field in model._meta.fields}
    for constraint in model._meta.constraints:
        if isinstance(constraint, models.UniqueConstraint) and constraint.condition is None:
            keys.append([columns[name] for name in constraint.fields])
    return " OR ".join(
        f"EXISTS (SELECT 1 FROM {model._meta.db_table} WHERE {among} AND "
        + " AND ".join(f'"{column}" = NEW."{column}"' for column in key)
        + ")"
        for key in keys
    )


def _guards(model: type[models.Model], vendor: str) -> Iterator[Guard]:
    declared: tuple[Guard, ...] = getattr(model, "guards", ())
    yield from declared
    is_fact = issubclass(model, Fact)
    if is_fact:
        yield Guard("update", "UPDATE", "TRUE", APPEND_ONLY)
        yield Guard("delete", "DELETE", "TRUE", APPEND_ONLY)
        yield Guard(
            "stamp",
            "INSERT",
            "NEW.recorded_at NOT BETWEEN statement_timestamp() AND clock_timestamp()",
            NO_BACKDATING,
            when_on_sqlite=f"NEW.recorded_at IS NOT {CLOCK_SQL['sqlite']}",
        )
    if vendor == "sqlite" and (is_fact or declared):
        # OR REPLACE deletes the row in its way without firing delete triggers.
        yield Guard("replace", "INSERT", _clash(model), NO_REPLACING)
        if not is_fact:
            yield Guard("displace", "UPDATE", _clash(model, "id <> OLD.id"), NO_REPLACING)


def _postgresql(name: str, table: str, event: str, body: str) -> list[str]:
    each = "STATEMENT" if event == "TRUNCATE" else "ROW"
    return [
        f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body} END $$",
        f"CREATE TRIGGER {name} BEFORE {event} ON {table} "
        f"FOR EACH {each} EXECUTE FUNCTION {name}()",
    ]


def _raise(table: str, message: str) -> str:
    return f"RAISE integrity_constraint_violation USING MESSAGE = '{table}: {message}';"


def expected(vendor: str) -> dict[str, list[str]]:
    """The statements that create each trigger, by its name."""
    triggers = {}
    for model in apps.get_models():
        table = model._meta.db_table
        for guard in _guards(model, vendor):
            name = f"{PREFIX}{table}_{guard.name}"
            if vendor == "sqlite":
                triggers[name] = [
                    f"CREATE TRIGGER {name} BEFORE {guard.before} ON {table} "
                    f"WHEN {guard.when_on_sqlite or guard.when} "
                    f"BEGIN SELECT RAISE(ABORT, '{table}: {guard.message}'); END"
                ]
                continue
            body = f"IF {guard.when} THEN {_raise(table, guard.message)} END IF;"
            if guard.name == "stamp":
                # A statement can be made to run for long, so the stamp is taken afresh.
                body += " NEW.recorded_at := clock_timestamp();"
            body += " RETURN OLD;" if guard.before == "DELETE" else " RETURN NEW;"
            triggers[name] = _postgresql(name, table, guard.before, body)
        if vendor == "postgresql" and issubclass(model, Fact):
            name = f"{PREFIX}{table}_truncate"
            triggers[name] = _postgresql(name, table, "TRUNCATE", _raise(table, APPEND_ONLY))
    return triggers


def _ours(connection: BaseDatabaseWrapper, query: str) -> list[tuple[str, str]]:
    with connection.cursor() as cursor:
        cursor.execute(query)
        return [(name, code) for name, code in cursor.fetchall() if name.startswith(PREFIX)]


SQLITE_TRIGGERS = "SELECT name, sql FROM sqlite_master WHERE type = 'trigger'"
POSTGRESQL_FUNCTIONS = "SELECT proname, prosrc FROM pg_proc WHERE pg_function_is_visible(oid)"
POSTGRESQL_TRIGGERS = (
    "SELECT tgname, prosrc FROM pg_trigger JOIN pg_proc ON pg_proc.oid = tgfoid "
    "WHERE tgenabled IN ('O', 'A') AND pg_table_is_visible(tgrelid)"
)


def missing(connection: BaseDatabaseWrapper) -> list[str]:
    """The triggers that are absent, disabled or altered."""
    sqlite = connection.vendor == "sqlite"
    found = dict(_ours(connection, SQLITE_TRIGGERS if sqlite else POSTGRESQL_TRIGGERS))
    return [
        name
        for name, statements in expected(connection.vendor).items()
        if found.get(name) != (statements[0] if sqlite else statements[0].split("$$")[1])
    ]


def removal(connection: BaseDatabaseWrapper) -> list[str]:
    """The statements that drop the triggers now in place."""
    if connection.vendor == "sqlite":
        return [f"DROP TRIGGER {name}" for name, _ in _ours(connection, SQLITE_TRIGGERS)]
    return [f"DROP FUNCTION {name} CASCADE" for name, _ in _ours(connection, POSTGRESQL_FUNCTIONS)]


def remove(connection: BaseDatabaseWrapper) -> None:
    with connection.cursor() as cursor:
        for statement in removal(connection):
            cursor.execute(statement)


def install(connection: BaseDatabaseWrapper) -> None:
    with transaction.atomic(using=connection.alias), connection.cursor() as cursor:
        remove(connection)
        for statements in expected(connection.vendor).values():
            for statement in statements:
                cursor.execute(statement)


def before_migrating(*, using: str, plan: Sequence[Any] = (), **_: Any) -> None:
    # SQLite cannot rebuild a table while another table's trigger mentions it.
    if plan and connections[using].vendor == "sqlite":
        remove(connections[using])


def after_migrating(*, using: str, **_: Any) -> None:
    connection = connections[using]
    if missing(connection) and is_migrated(connection):
        install(connection)


def check_triggers(databases: Sequence[str] | None = None, **_: Any) -> list[checks.CheckMessage]:
    # A warning, since an error would also stop the `migrate` that repairs it.
    return [
        checks.Warning(
            f"The trigger {name} is missing or altered, so the record is not protected.",
            hint="Run `brier-cup migrate` to restore it.",
            id="core.W001",
        )
        for alias in databases or ()
        if is_migrated(connections[alias])
        for name in missing(connections[alias])
    ]
