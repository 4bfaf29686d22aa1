"""From SQLite to PostgreSQL. The test database is the target."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError
from django.db import connection

from brier_cup.backoffice.models import SentForm
from brier_cup.bots import registry
from brier_cup.core import copiers, triggers
from brier_cup.forecasts.models import Lab, ModelCall
from tests.support.cup import LEAGUE
from tests.support.exports import contents
from tests.support.factories import LabFactory
from tests.support.helpers import run
from tests.support.processes import MANAGE, brier_cup, environment
from tests.support.sqlite_install import AWKWARD, CHAINS, shown

pytestmark = pytest.mark.slow

needs_postgresql = pytest.mark.skipif(connection.vendor != "postgresql", reason="needs PostgreSQL")


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    env = environment(folder, PYTHONPATH=str(MANAGE.parent))
    done = brier_cup(
        "shell", "-c", "from tests.support.sqlite_install import build; build()", env=env
    )
    assert done.returncode == 0, done.stderr
    return folder


def head(export):
    return json.loads((export / "seals.jsonl").read_text().splitlines()[-1])["hash"]


@needs_postgresql
def test_the_record_arrives_intact_and_goes_on(install, sole_db, tmp_path):
    board, token, last_id = json.loads((install / "was.json").read_text())
    with connection.cursor() as cursor:
        cursor.execute(copiers.Postgresql()._clearing())
    run("move_to_postgresql", install / "brier-cup.sqlite3")

    assert (shown(), triggers.missing(connection)) == (board, [])
    for slug in CHAINS:
        run("export_record", slug, tmp_path / slug)
        assert contents(tmp_path / slug) == contents(install / "before" / slug)
    assert repr(ModelCall.objects.get(parameters__has_key="z").parameters["z"]) == repr(
        AWKWARD["z"]
    )
    assert User.objects.get().has_perm("forecasts.add_lab")
    assert registry.holder_of(token)
    assert SentForm.objects.get().location == "/admin/"
    assert LabFactory(name="New").pk == last_id + 1

    run("correct_result", LEAGUE, "1", "--void", "--reason", "Afterwards")
    run("export_record", LEAGUE, tmp_path / LEAGUE)
    old_head = head(install / "before" / LEAGUE)
    assert head(tmp_path / LEAGUE) != old_head
    assert "VERIFIED" in run("verify_record", tmp_path / LEAGUE, "--extends", old_head)
    with pytest.raises(CommandError, match="has data"):
        run("move_to_postgresql", install / "brier-cup.sqlite3")


@needs_postgresql
@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("UPDATE auth_user SET last_name = hex(zeroblob(200))", "refuses a row of auth_user"),
        ("UPDATE markets_polymarket SET outcomes = '[-0.0]'", "would not keep the rows"),
        ("DELETE FROM django_migrations WHERE app = 'monitoring'", "older version"),
    ],
    ids=["too long", "minus zero", "old"],
)
def test_it_is_all_or_nothing(install, sole_db, tmp_path, change, said):
    file = shutil.copy(install / "brier-cup.sqlite3", tmp_path)
    with closing(sqlite3.connect(file)) as source, source:
        source.execute(change)
    with pytest.raises(CommandError, match=said):
        run("move_to_postgresql", file)
    assert (Lab.objects.count(), triggers.missing(connection)) == (0, [])


@pytest.mark.skipif(connection.vendor != "sqlite", reason="needs SQLite")
def test_it_needs_a_target():
    with pytest.raises(CommandError, match="Set DATABASE_URL"):
        run("move_to_postgresql")
