"""How each kind of database is copied to a file, checked, and replaced from one."""

import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.db import connection
from psycopg.conninfo import make_conninfo

from brier_cup.core import triggers
from brier_cup.core.errors import Refused
from brier_cup.core.staging import staged

Migrations = set[tuple[str, str]]
SESSIONS = "django_session"
"""Its rows stay out of every copy, since each key opens the admin."""


class Damaged(Refused):
    pass


class Sqlite:
    suffix = ".sqlite3"

    @property
    def _database(self) -> Path:
        return Path(connection.settings_dict["NAME"])

    def is_empty(self) -> bool:
        return not (self._database.exists() and self._database.stat().st_size)

    def copy_to(self, file: Path) -> None:
        """Compacted, and then overwritten, so that no session lingers in a free page."""
        try:
            with closing(sqlite3.connect(self._database, timeout=60)) as old:
                old.execute("VACUUM INTO ?", [str(file)])
            with closing(sqlite3.connect(file)) as new:
                if new.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [SESSIONS]).fetchone():
                    new.executescript(f"PRAGMA secure_delete = ON; DELETE FROM {SESSIONS}")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise Damaged(f"{self._database} is damaged: {error}.") from error
            raise

    def _source(self, file: Path) -> str:
        """A database that was copied by hand has its latest writes in a file beside it."""
        mode = "mode=ro" if Path(f"{file}-wal").exists() else "immutable=1"
        return f"{file.resolve().as_uri()}?{mode}"

    def check(self, file: Path) -> Migrations:
        try:
            with closing(sqlite3.connect(self._source(file), uri=True)) as copy:
                verdict = copy.execute("PRAGMA integrity_check(1)").fetchone()[0]
                # SQLite reads the missing end of a page as zeros, and may not notice.
                if file.stat().st_size % copy.execute("PRAGMA page_size").fetchone()[0]:
                    verdict = "it is cut short"
                if verdict == "ok":
                    return set(copy.execute("SELECT app, name FROM django_migrations"))
        except sqlite3.Error as error:
            verdict = str(error)
        raise Damaged(f"{file} is not a sound SQLite backup of Brier Cup: {verdict}.")

    def move_aside(self, file: Path) -> Path:
        for ending in ("", "-wal", "-shm"):
            if (part := Path(f"{self._database}{ending}")).exists():
                shutil.move(part, f"{file}{ending}")
        return file

    def replace_with(self, file: Path) -> None:
        """In one step, so the database changes wholly or not at all."""
        with (
            closing(sqlite3.connect(self._source(file), uri=True, timeout=60)) as old,
            closing(sqlite3.connect(self._database, timeout=60)) as new,
        ):
            old.backup(new)


class Postgresql:
    suffix = ".dump"
    TOOLS = "pg_dump", "pg_restore", "psql"

    def run(self, *command: str | Path) -> str:
        """The password goes by the environment, where other users cannot list it."""
        password = connection.get_connection_params().get("password")
        env = os.environ | ({"PGPASSWORD": password} if password else {})
        try:
            done = subprocess.run(command, env=env, capture_output=True, errors="replace")
        except FileNotFoundError:
            raise Refused(
                f"{command[0]} is not installed. It comes with PostgreSQL's client."
            ) from None
        if done.returncode:
            raise Refused(f"{command[0]} failed: {done.stderr.strip()}")
        return done.stdout

    def _connecting(self) -> tuple[str, ...]:
        parameters = {
            name: str(value)
            for name, value in connection.get_connection_params().items()
            if isinstance(value, str | int) and name != "password"
        }
        parameters["application_name"] = "brier-cup backup"
        return "--no-password", f"--dbname={make_conninfo(**parameters)}"

    def is_empty(self) -> bool:
        return not connection.introspection.table_names()

    def copy_to(self, file: Path) -> None:
        options = "--format=custom", f"--exclude-table-data={SESSIONS}"
        self.run("pg_dump", *options, "--file", file, *self._connecting())

    def check(self, file: Path) -> Migrations:
        self.run("pg_restore", "--file", os.devnull, file.resolve())  # reads every row
        only = "--data-only", "--table=django_migrations", "--file=-"
        rows = self.run("pg_restore", *only, file.resolve())
        return set(re.findall(r"^\d+\t(\w+)\t(\w+)\t", rows, re.MULTILINE))

    def _clearing(self) -> str:
        """`--clean` drops only what a dump holds, and an older one lacks the newer tables."""
        ours = ("django_", *(f"{app.label}_" for app in apps.get_app_configs()))
        tables = [name for name in connection.introspection.table_names() if name.startswith(ours)]
        drops = [f"DROP TABLE {connection.ops.quote_name(name)} CASCADE" for name in tables]
        return ";".join(
            ["SET client_min_messages = warning", *triggers.removal(connection), *drops]
        )

    def replace_with(self, file: Path) -> None:
        # Not through a pipe: if pg_restore died halfway, psql would commit the first half.
        with staged(Path(settings.DATA_DIR), "restoring-") as scratch:
            script = Path(scratch, "restore.sql")
            options = "--clean", "--if-exists", "--no-owner", "--no-privileges"
            self.run("pg_restore", *options, "--file", script, file.resolve())
            self.run(
                *("psql", "--no-psqlrc", "--quiet", "--single-transaction"),
                *("--set=ON_ERROR_STOP=1", *self._connecting(), "--command", self._clearing()),
                *("--file", script, "--command", "ANALYZE"),
            )


Copier = Sqlite | Postgresql


def current() -> Copier:
    return Sqlite() if connection.vendor == "sqlite" else Postgresql()
