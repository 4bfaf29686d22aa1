"""Drills run only when asked for: `-m drill` for all of them, `-m quick_drill` for a few."""

import shutil
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from brier_cup.core.weeks import start_of, week_of
from tests.drills import clock
from tests.drills.outside import Outside
from tests.drills.season import Season
from tests.drills.servers import PostgreSQL, Redis, postgresql_tool


def pytest_configure(config):
    config.addinivalue_line("markers", "drill: breaks a running install; see docs/faults.md")
    config.addinivalue_line("markers", "quick_drill: one of the drills that CI runs")


def pytest_collection_modifyitems(config, items):
    if "drill" not in config.option.markexpr:
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("drill")])
        items[:] = [each for each in items if not each.get_closest_marker("drill")]


@pytest.fixture(scope="session")
def seasons():
    """Holds the season in progress, so that a failed drill can leave the next a fresh one."""
    if not (postgresql_tool("initdb") and shutil.which("redis-server") and shutil.which("openssl")):
        pytest.skip("needs PostgreSQL's server, redis-server and openssl")
    with ExitStack() as stack:
        stack.current = None
        yield stack


def _open_season(stack):
    # pytest's own folders are closed to the user that PostgreSQL runs as.
    theirs, ours = (
        Path(stack.enter_context(TemporaryDirectory(prefix="brier-cup-drill-"))) for _ in range(2)
    )
    calendar = clock.Clock(theirs / "clock")
    # A Sunday's first minute, when no decision is due yet.
    calendar.set(start_of(week_of(datetime.now(UTC) - timedelta(weeks=60))))
    database, redis = PostgreSQL(theirs), Redis(ours)
    for server in (database, redis):
        server.start()
        stack.callback(server.stop)
    with database.connect() as session:
        session.execute(clock.SQL.format(file=calendar.file))
    season = Season(ours, calendar, database, redis, stack.enter_context(Outside(calendar, ours)))
    stack.callback(season.disconnect)
    stack.callback(season.serve.kill)
    season.serve.start()
    season.until(season.redis.listeners)
    return season


@pytest.fixture
def season(seasons, request):
    failed_before = request.session.testsfailed
    try:
        seasons.current = seasons.current or _open_season(seasons)
    except BaseException:
        seasons.close()
        raise
    log = seasons.current.serve.log
    logged_before = log.stat().st_size
    yield seasons.current
    if request.session.testsfailed > failed_before:
        print(log.read_bytes()[logged_before:][-20_000:].decode(errors="replace"))
        seasons.current = None
        seasons.close()
