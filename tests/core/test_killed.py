"""`kill -9` in the middle of a migration or an export, on a SQLite install of its own."""

import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from brier_cup.config.environment import stored_secret
from brier_cup.core import housekeeping, staging
from tests.support.processes import MANAGE, brier_cup, environment

pytestmark = pytest.mark.slow

RECORDING = r'INSERT INTO "django_migrations".*'
SEEDED = "forecasts_entrant", "fixtures_app_competition", "auth_permission", "django_migrations"


def install(folder):
    return environment(folder, PYTHONPATH=str(MANAGE.parent))


def succeeds(folder, *args):
    done = brier_cup(*args, env=install(folder))
    assert done.returncode == 0, done.stderr


def kill(folder, at, *args):
    command = [sys.executable, "-m", "tests.support.killed", at, *args]
    done = subprocess.run(command, env=install(folder), cwd=folder, capture_output=True)
    assert done.returncode == -signal.SIGKILL, done.stderr


def sql(folder, statement):
    with closing(sqlite3.connect(folder / "brier-cup.sqlite3")) as database, database:
        return database.execute(statement).fetchall()


def state(folder):
    """Every table, index and trigger, and how many rows a new install is given."""
    names = set(sql(folder, "SELECT type, name FROM sqlite_master"))
    tables = [name for name in SEEDED if ("table", name) in names]
    return names, {name: sql(folder, f"SELECT count(*) FROM {name}") for name in tables}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    succeeds(folder, "migrate")
    return folder


@pytest.mark.parametrize(
    "at", [RECORDING + "'fixtures_app'", "CREATE TRIGGER", 'INSERT INTO "forecasts_rosterchange"']
)
def test_a_killed_first_migration_leaves_nothing(tmp_path, at):
    kill(tmp_path, at, "migrate")
    assert state(tmp_path) == (set(), {})


def test_a_killed_upgrade_leaves_the_old_version_with_its_triggers(tmp_path, whole):
    shutil.copytree(whole, tmp_path, dirs_exist_ok=True)
    succeeds(tmp_path, "migrate", "monitoring", "zero")
    sql(tmp_path, "CREATE TRIGGER guard_old BEFORE DELETE ON core_claim BEGIN SELECT 1; END")
    before = state(tmp_path)
    kill(tmp_path, RECORDING + "'monitoring'", "migrate")
    assert state(tmp_path) == before
    succeeds(tmp_path, "migrate")
    assert state(tmp_path) == state(whole)


@pytest.fixture
def half_made(tmp_path):
    """As an earlier version could leave it: a migration was applied, and not recorded."""
    succeeds(tmp_path, "migrate", "core")
    sql(tmp_path, "DELETE FROM django_migrations")
    return tmp_path


def test_any_command_mends_a_half_made_database(half_made, whole):
    succeeds(half_made, "settle")
    assert state(half_made) == state(whole)


def test_a_half_made_database_that_holds_a_row_is_left_alone(half_made):
    sql(half_made, "INSERT INTO core_claim VALUES (1, 'mine', 'me', '2026-01-01')")
    before = state(half_made)
    assert "already exists" in brier_cup("migrate", env=install(half_made)).stderr
    assert state(half_made) == before


def test_a_secret_key_that_was_never_written_is_made_again(tmp_path):
    (file := tmp_path / "secret-key").touch()
    assert stored_secret(file) == stored_secret(file) != ""


@pytest.mark.parametrize("work", ["export", "zip"])
def test_what_a_killed_export_leaves_is_cleared(tmp_path, whole, work, db, settings):
    shutil.copytree(whole, tmp_path, dirs_exist_ok=True)
    code = "from brier_cup.audit import chains, export; export.zip_file(chains.named('eng.1'))"
    command = ("export_record", "eng.1", "out") if work == "export" else ("shell", "-c", code)
    kill(tmp_path, '"audit_timestamp"."response"', *command)
    assert len(list(tmp_path.glob("*/.*"))) == 1
    settings.DATA_DIR = tmp_path
    housekeeping.tidy()
    assert [*tmp_path.glob("*/.*"), *tmp_path.glob("staging/*")] == []


def test_only_folders_that_nobody_is_using_are_cleared(tmp_path):
    for name in (".export-old", ".git"):
        (tmp_path / name).mkdir()
    with staging.staged(tmp_path, ".export-") as one, staging.staged(tmp_path, ".export-") as two:
        staging.clear_abandoned()
        assert set(tmp_path.iterdir()) == {one, two, tmp_path / ".git"}
    assert list(tmp_path.iterdir()) == [tmp_path / ".git"]
