"""Redis and the database, taken away under a running install."""

import pytest

from tests.drills.check import check
from tests.drills.outside import MODELS

pytestmark = pytest.mark.drill


def test_redis_flushed_again_and_again(season):
    match = season.next_week()

    def flush():
        season.redis.client.flushall()
        return season.rows("SELECT 1 FROM fixtures_app_fixture WHERE external_id = %s", match.id)

    season.until(flush)
    season.play(match)
    check(season)


@pytest.mark.quick_drill
def test_redis_restarted_empty(season):
    complaints = season.serve.complaints("Connection refused")
    season.redis.stop()
    match = season.next_week()
    season.until(lambda: season.serve.complaints("Connection refused") > complaints)
    season.redis.start()
    season.play(match)
    check(season)


@pytest.mark.quick_drill
def test_the_database_crashes_while_paid_replies_are_on_their_way(season):
    models, complaints = season.outside["openrouter"], season.serve.complaints("OperationalError")
    with models.hanging():
        match = season.next_week()
        season.until(lambda: models.holds(match.home) == len(MODELS))
        season.remember_facts()
        season.disconnect()
        season.database.stop("immediate")
    season.until(lambda: season.serve.complaints("OperationalError") >= complaints + 3)
    season.database.start()
    season.play(match)
    check(season)


def test_the_database_is_restarted_in_the_middle_of_a_trade(season):
    with season.writes_held("arena_execution") as until_stuck:
        match = season.next_week()
        until_stuck("arena_trade")
        season.remember_facts()
        season.disconnect()
        season.database.stop("fast")
    season.database.start()
    season.play(match)
    check(season)
