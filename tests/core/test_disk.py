"""A disk that is filling up, and one that is full. tests/drills fills a real one."""

import os
import shutil
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import User
from django.db import Error, connection

from brier_cup.config import tasks
from brier_cup.core import backups, copiers, disk
from brier_cup.monitoring import troubles

LOGIN = {"username": "ann", "password": "correct horse battery"}


@pytest.fixture(autouse=True)
def folder(settings, tmp_path):
    settings.DATA_DIR = tmp_path
    return tmp_path


@contextmanager
def no_room_for(table):
    """The database itself refuses to add to that table, as it does on a full disk."""
    if connection.vendor == "sqlite":
        fill = (
            "CREATE TABLE ballast (weight)",
            f"CREATE TRIGGER fill BEFORE INSERT ON {table} "
            "BEGIN INSERT INTO ballast VALUES (zeroblob(50000000)); END",
            "PRAGMA max_page_count = 1",  # which is taken to mean its present size
        )
        clear = "PRAGMA max_page_count = 1073741823", "DROP TRIGGER fill", "DROP TABLE ballast"
    else:
        fill = (
            "CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql "
            "AS $$ BEGIN RAISE disk_full; END $$",
            f"CREATE TRIGGER fill BEFORE INSERT ON {table} EXECUTE FUNCTION fill()",
        )
        clear = ("DROP FUNCTION fill CASCADE",)

    def run(statements):
        with connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)

    run(fill)
    try:
        yield
    finally:
        run(clear)


def readiness(client, name):
    return client.get("/api/ready").json()["checks"][name]


def test_a_request_that_cannot_be_stored_gets_503_and_the_cause(committed_db, client):
    User.objects.create_superuser(**LOGIN)
    client.raise_request_exception = False
    assert readiness(client, "database")["ok"]
    with no_room_for("django_session"):
        page = client.post("/admin/login/", LOGIN)
        api = client.post("/api/admin/login", LOGIN, content_type="application/json")
        assert client.get("/").status_code == client.get("/api/health").status_code == 200
    assert (page.status_code, "disk is full" in page.text) == (503, True)
    assert (api.status_code, api.json()["error"]["code"]) == (503, "disk_full")
    assert readiness(client, "database") == {"ok": False, "detail": disk.FULL, "warning": False}


def test_a_job_that_cannot_write_makes_the_site_unready_for_a_while(
    committed_db, admin_client, folder
):
    with no_room_for("core_jobrun"):
        assert isinstance(tasks.tidy.apply().result, Error)
    assert readiness(admin_client, "database")["detail"] == disk.FULL
    assert "disk is full" in admin_client.get("/admin/").text
    os.utime(folder / "disk-was-full", (0, 0))
    assert readiness(admin_client, "database")["ok"]


def test_another_fault_is_not_blamed_on_the_disk(db):
    with pytest.raises(Error) as raised, connection.cursor() as cursor:
        cursor.execute("SELECT * FROM nowhere")
    assert not disk.explains(raised.value)
    assert not disk.database_is_full()


@pytest.mark.parametrize(
    ("free", "ok", "state", "alerts"),
    [
        (1030, True, "", []),
        (1025, True, "filling up", ["disk_low:low"]),
        (101, False, "nearly full", ["disk_low:short"]),
    ],
)
def test_it_warns_before_the_disk_fills(admin_client, monkeypatch, free, ok, state, alerts):
    backups.folder().mkdir()
    (backups.folder() / f"backup-1{copiers.current().suffix}").write_bytes(bytes(2 * disk.MB))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free * disk.MB))
    detail = f"The disk is {state}: {free:,} MB is free." if state else "The disk has room."
    warning = ok and bool(state)
    assert readiness(admin_client, "disk") == {"ok": ok, "detail": detail, "warning": warning}
    assert list(troubles.current()) == alerts
    assert (detail in admin_client.get("/admin/").text) == bool(state)
