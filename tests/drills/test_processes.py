"""Workers that die, and a second scheduler."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from celery import Celery

from brier_cup.config.tasks import THREADS
from brier_cup.core.jobs import FEEDS
from tests.drills.check import check
from tests.drills.outside import MODELS
from tests.drills.season import Serve

pytestmark = pytest.mark.drill


def test_a_worker_killed_in_the_middle_of_a_call(season):
    models = season.outside["openrouter"]
    with models.hanging():
        match = season.next_week()
        season.until(lambda: models.holds(match.home) == len(MODELS))
        season.kill(season.serve.kill_workers)
    season.play(match)
    check(season)


@pytest.mark.parametrize(
    "table",
    [
        # Each is the last that its transaction writes to, so the rest has been written.
        pytest.param("arena_execution", id="a trade", marks=pytest.mark.quick_drill),
        pytest.param("audit_sealedfact", id="a seal"),
    ],
)
def test_a_worker_killed_in_the_middle_of(season, table):
    with season.writes_held(table) as until_stuck:
        match = season.next_week()
        until_stuck("arena_trade" if table == "arena_execution" else "audit_seal")
        season.kill(season.serve.kill_workers)
    season.play(match)
    check(season)


def test_two_beats_and_two_sets_of_workers(season):
    listeners = season.until(season.redis.listeners)
    second = Serve(season.env, season.serve.log)
    try:
        second.start()
        season.until(lambda: season.redis.listeners() >= 2 * listeners)
        # Slow replies give each side's runs the time to meet the other's.
        models = season.outside["openrouter"]
        with models.hanging():
            match = season.next_week()
            season.until(lambda: models.holds(match.home))
            season.until_run_again("predict")
            assert models.holds(match.home) == len(MODELS)
        season.play(match)
        check(season)
    finally:
        second.kill()


@pytest.mark.quick_drill
def test_a_slow_job_is_sent_more_often_than_there_are_threads(season):
    match = season.next_week()
    season.has_done("forecasts")
    stuck = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = 'django_session'::regclass"
    live = "SELECT 1 FROM fixtures_app_fixture WHERE external_id = %s AND status = 'in_play'"
    sender = Celery(broker=season.redis.url, set_as_current=False)
    with season.writes_held("django_session"), sender:
        for _ in range(2 * THREADS):
            sender.send_task("tidy", queue=FEEDS)
        season.until(lambda: season.rows(stuck))
        season.kick_off(match)
        season.until(lambda: season.rows(live, match.id))
    season.play(match)
    check(season)
    assert list(season.folder.glob("downloads/*.zip")), "nobody asked, so the schedule builds them"


def test_the_first_migration_is_killed(season):
    with season.database.connect() as session:
        session.execute("CREATE DATABASE unborn")
    url = season.database.url.removesuffix("postgres") + "unborn"
    env = season.env | {"DATABASE_URL": url, "DJANGO_SETTINGS_MODULE": "brier_cup.config.settings"}

    tables = "SELECT 1 FROM pg_tables WHERE schemaname = 'public'"

    def run(*args):
        command = [sys.executable, "-m", *args]
        return subprocess.run(command, env=env, cwd=season.folder).returncode

    with psycopg.connect(url, autocommit=True) as session:
        for at in ('INSERT INTO "django_migrations".*fixtures_app', "CREATE TRIGGER"):
            assert run("tests.support.killed", at, "migrate", "-v0") == -signal.SIGKILL
            assert not session.execute(tables).fetchall()
        with ThreadPoolExecutor() as racing:  # as two web hosts would
            assert list(racing.map(lambda _: run("brier_cup", "migrate", "-v0"), "ab")) == [0, 0]
        assert session.execute("SELECT 1 FROM forecasts_entrant").fetchall()
    assert run("brier_cup", "check", "--database=default", "--fail-level=WARNING") == 0
