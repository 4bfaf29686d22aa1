"""Everything stopped, the database and Redis too, while the calendar moves on."""

from contextlib import contextmanager
from datetime import timedelta

import pytest

from brier_cup.core.weeks import week_of
from tests.drills.check import check
from tests.drills.outside import MODELS

pytestmark = pytest.mark.drill


@contextmanager
def power_cut(season):
    season.kill(season.serve.kill)
    season.disconnect()
    season.redis.stop()
    season.database.stop("immediate")
    yield
    season.database.start()
    season.redis.start()
    season.serve.start()


def test_stopped_across_a_kickoff(season):
    forecast = season.next_week()
    missed = season.list_match(hours=30, forecasts=0, timely=0)  # not yet inside its window
    listed = "SELECT 1 FROM fixtures_app_fixture WHERE external_id = %s"
    season.until(lambda: season.rows(listed, missed.id))
    season.has_done()
    with power_cut(season):
        season.clock.set(missed.kickoff + timedelta(minutes=20))
        forecast.status = "FULL_TIME"
    season.has_done("results")
    season.until_run_again("predict")  # while a lagging feed still calls the other one scheduled
    season.play(missed)
    check(season)


def test_replies_that_arrive_after_the_kickoff(season):
    season.play(season.next_week())
    season.has_done()
    models = season.outside["openrouter"]
    with models.hanging():
        match = season.list_match(hours=1, timely=0)
        season.until(lambda: models.holds(match.home) == len(MODELS))
        season.until(lambda: season.jump_to(match.kickoff + timedelta(seconds=1)))
    season.play(match)
    check(season)


@pytest.mark.parametrize("sundays", [1, 2])
def test_stopped_across_sundays(season, sundays):
    """A decision that the cut left unfilled lapses, and a week missed whole is not made up."""
    with season.writes_held("arena_execution") as until_stuck:
        match = season.next_week()
        until_stuck("arena_trade")
        season.has_done("forecasts")
        stopped_in = week_of(season.clock.now())
        with power_cut(season):
            season.clock.set(season.clock.now() + timedelta(weeks=sundays))
            match.status = "FULL_TIME"
    check(season)
    for table in ("arena_cohort", "arena_round"):
        weeks = season.column(f"SELECT week FROM {table} WHERE week > %s", stopped_in)
        assert weeks == [stopped_in + timedelta(weeks=sundays)]
    filled_late = (
        "SELECT 1 FROM arena_trade t JOIN arena_decision d ON d.id = t.decision_id "
        "JOIN arena_round r ON r.id = d.round_id WHERE r.week = %s"
    )
    assert not season.rows(filled_late, stopped_in)
