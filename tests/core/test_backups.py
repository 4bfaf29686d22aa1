import os
import shutil
import sqlite3
import threading
import time
from contextlib import closing

import pytest
from django.contrib.auth.models import Group
from django.contrib.sessions.models import Session
from django.core.management import CommandError
from django.db import connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.test import Client
from filelock import FileLock

from brier_cup.bots import registry
from brier_cup.bots.models import Bot
from brier_cup.core import backups, copiers, triggers
from brier_cup.core.db import is_migrated
from brier_cup.core.models import Claim
from brier_cup.forecasts.models import Lab
from tests.support.cup import KICKOFF, LEAGUE, forecast, see
from tests.support.factories import LabFactory
from tests.support.helpers import eventually, run
from tests.support.processes import brier_cup, environment

pytestmark = pytest.mark.skipif(
    connection.vendor == "postgresql" and not shutil.which("pg_dump"), reason="needs pg_dump"
)
on_postgresql = pytest.mark.skipif(connection.vendor != "postgresql", reason="needs PostgreSQL")
on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="needs SQLite")


def sql(*statements):
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


@pytest.fixture
def folder(sole_db, settings, tmp_path):
    settings.DATA_DIR = tmp_path
    forecast(see(KICKOFF), 0.6, 0.25, 0.15)
    time.sleep(0.002)
    see(KICKOFF, "FULL_TIME", (1, 0))
    run("settle")
    return tmp_path / "backups"


def board():
    return [run(name, LEAGUE, "--json") for name in ("standings", "bankroll", "matches")]


def test_a_restored_backup_gives_the_same_bytes_and_loses_nothing(folder):
    before = board()
    run("backup")
    run("correct_result", LEAGUE, "1", "--void", "--reason", "Afterwards")
    after = board()
    assert after != before

    run("restore", *folder.glob("backup-*"))
    assert (board(), triggers.missing(connection)) == (before, [])
    assert not Claim.objects.exists()
    run("restore", *folder.glob("replaced-*"))
    assert board() == after


def test_a_damaged_backup_is_refused(folder):
    before = board()
    run("backup")
    [file] = folder.iterdir()
    for kept_bytes in (file.stat().st_size - 10, 9000, 0):
        os.truncate(file, kept_bytes)
        with pytest.raises(CommandError, match=r"not a sound|pg_restore failed"):
            run("restore", file)
    assert board() == before


def test_another_database_and_a_newer_version_are_refused(folder, tmp_path):
    before, foreign = board(), tmp_path / "foreign"
    if connection.vendor == "sqlite":
        with closing(sqlite3.connect(foreign)) as other:
            other.execute("CREATE TABLE django_migrations (app, name)")
    else:
        tool = copiers.Postgresql()
        tool.run("pg_dump", "-Fc", "--table=auth_user", "--file", foreign, *tool._connecting())
    with pytest.raises(CommandError, match="holds another database"):
        run("restore", foreign)

    MigrationRecorder(connection).record_applied("core", "9999_later")
    newer = backups.write()
    MigrationRecorder(connection).record_unapplied("core", "9999_later")
    with pytest.raises(CommandError, match="newer version"):
        run("restore", newer)
    assert (board(), list(folder.iterdir())) == (before, [newer])


def test_an_older_schema_is_backed_up_and_restored_over_a_newer_one(folder):
    before = board()
    run("migrate", "monitoring", "zero")
    run("backup")
    run("migrate")
    run("restore", *folder.glob("backup-*"))
    assert is_migrated(connection)
    assert (board(), triggers.missing(connection)) == (before, [])


def test_a_backup_is_of_one_moment_while_writes_go_on(folder):
    stop = threading.Event()

    def write_pairs():
        while not stop.wait(0.001):
            with transaction.atomic():
                name = str(time.time_ns())
                LabFactory(name=name)
                Group.objects.create(name=name)
        connection.close()

    (writer := threading.Thread(target=write_pairs)).start()
    try:
        eventually(Group.objects.exists)
        run("backup")
    finally:
        stop.set()
        writer.join()
    run("restore", *folder.glob("backup-*"))
    assert Lab.objects.exclude(name="Acme").count() == Group.objects.count() > 0


def test_a_restore_waits_for_the_server_to_stop(folder):
    file = backups.write()
    with (
        FileLock(folder.parent / "running" / "server.lock"),
        pytest.raises(CommandError, match="Stop `serve`"),
    ):
        run("restore", file)
    if connection.vendor == "postgresql":
        with closing(connection.copy()) as other_host:
            other_host.connect()
            with pytest.raises(CommandError, match="Stop `serve`"):
                run("restore", file)
    assert "Restored" in run("restore", file)


@pytest.mark.slow
@on_sqlite
@pytest.mark.parametrize("there", [None, b"rubbish" * 1000], ids=["nothing", "damage"])
def test_a_restore_needs_no_working_database(folder, tmp_path, there):
    (new := tmp_path / "new").mkdir()
    if there:
        (new / "brier-cup.sqlite3").write_bytes(there)
    file = backups.write()
    done = brier_cup("restore", file, env=environment(new))
    assert done.returncode == 0, done.stderr
    assert [each.read_bytes() for each in new.glob("backups/*")] == ([there] if there else [])
    with closing(sqlite3.connect(new / "brier-cup.sqlite3")) as restored:
        assert restored.execute("SELECT outcome FROM settlement_result").fetchall() == [("home",)]


@on_postgresql
def test_a_restore_fills_an_empty_database_and_a_failed_one_changes_nothing(folder):
    before = board()
    sql("CREATE TABLE own (id int)")
    clashing = backups.write()
    sql("CREATE VIEW in_the_way AS SELECT * FROM own")
    with pytest.raises(CommandError, match="psql failed"):
        run("restore", clashing)
    sql("DROP TABLE own CASCADE")
    assert (board(), triggers.missing(connection)) == (before, [])

    file = backups.write()
    sql(copiers.Postgresql()._clearing())
    assert run("restore", file) == f"Restored {file}.\n"
    assert (board(), triggers.missing(connection)) == (before, [])


def test_one_is_due_each_week_and_old_ones_go(folder, settings):
    settings.BACKUPS_KEPT = 2
    assert backups.is_due()
    folder.mkdir()
    (killed := folder / "backup-1.partial").touch()
    os.utime(killed, (0, 0))
    written = [run("backup").split()[1].rstrip(".") for _ in range(3)]
    assert sorted(map(str, folder.iterdir())) == written[1:]
    assert not backups.is_due()
    for file in folder.iterdir():
        os.utime(file, (0, time.time() - 7 * 86_400))
    assert backups.is_due()


def contents(file):
    if connection.vendor == "sqlite":
        return file.read_bytes().decode("latin-1")
    return copiers.Postgresql().run("pg_restore", "--file=-", file)


def test_a_backup_holds_no_session_and_a_restore_brings_none_back(folder, admin_user, monkeypatch):
    clients = [Client() for _ in range(60)]  # enough to split pages, which leaves copies behind
    for client in clients:
        client.force_login(admin_user)
    keys = list(Session.objects.values_list("pk", flat=True))
    held = contents(backups.write())
    assert admin_user.password in held
    assert not [key for key in keys if key in held]
    assert clients[0].get("/admin/").status_code == 200

    monkeypatch.setattr(copiers, "SESSIONS", "nothing")
    older = backups.write()
    assert keys[0] in contents(older)
    run("restore", older)
    assert clients[0].get("/admin/").status_code == 302


def test_a_restore_does_not_undo_a_revocation_in_silence(folder, admin_user):
    old = {name: registry.add(name)[1] for name in ("leaked", "renewed", "retired", "same")}
    file = backups.write()
    registry.revoke("leaked"), registry.retire("retired")
    new = registry.reissue("renewed")[1]
    admin_user.is_active = False
    admin_user.save()

    said = run("restore", file)
    assert [name for name, token in old.items() if registry.holder_of(token)] == ["same"]
    assert registry.holder_of(new).slug == "bot/renewed"
    assert "stay so: bot/leaked, bot/renewed, bot/retired." in said
    assert "make any later change again: admin." in said

    Bot.objects.all().delete()  # as when no database is left to tell
    assert "revoked later: bot/leaked, bot/renewed, bot/retired, bot/same." in run("restore", file)
