"""Workers that die, and a second scheduler."""

import pytest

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
