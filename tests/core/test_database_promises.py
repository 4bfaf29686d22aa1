"""Each promise, tried with raw SQL on whichever database the suite is running on."""

import time

import pytest
from django.apps import apps
from django.core import checks
from django.core.management import CommandError
from django.db import connection, transaction

from brier_cup.arena import survey
from brier_cup.arena.models import Completion
from brier_cup.core import triggers
from brier_cup.core.db import database_now
from brier_cup.core.facts import Fact
from brier_cup.forecasts.in_play import note_moments, predict_in_play
from brier_cup.forecasts.models import Forecast
from brier_cup.markets.models import PolyMarket
from tests.support import arena_scene, general_scene, zero_scene
from tests.support.cup import forecast, model, see, with_setup
from tests.support.factories import ProofFactory
from tests.support.helpers import in_hours, run
from tests.support.raw_sql import insert, refused, sql

FACTS = [each._meta.db_table for each in apps.get_models() if issubclass(each, Fact)]
PAST, FUTURE = "2020-01-01 00:00:00", "2099-01-01 00:00:00"
SURE = '{"home": "1", "draw": "0", "away": "0"}'


def insert_forecast(fixture, verb="INSERT", **values):
    row = {"question_id": fixture.question_id, "entrant_id": model().pk, "market": "regulation"}
    insert("forecasts_forecast", verb, **row | {"probabilities": SURE, "rationale": ""} | values)


def insert_lock(fixture, locks_at, final):
    row = {"question_id": fixture.question_id, "scheduled_at": FUTURE, "reason": "because"}
    insert("fixtures_app_lock", **row, locks_at=locks_at, final=final)


@pytest.fixture
def fixture(db):
    return see(in_hours(2))


def test_an_honest_raw_insert_is_stamped_by_the_database(fixture):
    before = database_now()
    insert_forecast(fixture)
    assert before <= Forecast.objects.get().made_at <= database_now()


@pytest.mark.parametrize("column", ["recorded_at", "supplied_at"])
@pytest.mark.parametrize("when", [PAST, FUTURE])
def test_a_live_forecast_or_line_cannot_bring_its_own_time(fixture, column, when):
    with refused("suppl"):
        insert_forecast(fixture, **{column: when})
    line = {"feed": "espn", "source": "x", "odds": "{}", "in_play": False, column: when}
    with refused("suppl"):
        insert("markets_line", question_id=fixture.question_id, **line)


def test_a_transaction_held_open_does_not_hold_the_clock(fixture):
    with transaction.atomic():
        began = database_now()
        time.sleep(0.05)
        insert_forecast(fixture)
    assert (Forecast.objects.get().recorded_at - began).total_seconds() >= 0.04


def test_no_fact_can_be_updated_deleted_or_replaced(openrouter, authority):
    kickoff = in_hours(1)
    model("solo/one")
    see(kickoff)
    run("predict")
    see(kickoff, "FIRST_HALF")
    note_moments(see(kickoff, "FIRST_HALF").competition)
    predict_in_play()
    see(kickoff, "FULL_TIME")
    run("settle")

    proved = {"txline_id": 1, "first_is_home": True, "home_score": 0, "away_score": 0}
    ProofFactory(question=Forecast.objects.get().question, **proved)

    scene = arena_scene.build()
    Completion.objects.get_or_create(cohort=scene.first)
    PolyMarket.objects.update(ends_at=in_hours(48))
    survey.pose(scene.rounds[-1])
    zero_scene.answer(zero_scene.pose(), 0.5, 0.5, by="solo/one")
    general_scene.pose()
    with_setup("careful")
    run("seal")

    for table in FACTS:  # an empty table would refuse nothing, and fail this test
        with refused("append-only"):
            sql(f"UPDATE {table} SET id = id")
        with refused("append-only"):
            sql(f"DELETE FROM {table}")
        if connection.vendor == "postgresql":
            with refused("append-only"):
                sql(f"TRUNCATE {table} CASCADE")


def test_a_forecast_cannot_be_replaced_by_any_of_its_keys(fixture):
    kept = forecast(fixture, 0.2, 0.3, 0.5, asking=0)
    if connection.vendor == "sqlite":
        for key in ({"id": kept.pk}, {"asking": 0}):
            with refused("cannot be replaced"):
                insert_forecast(fixture, "INSERT OR REPLACE", **key)
    with refused("append-only|cannot be replaced"):
        sql(
            "INSERT INTO forecasts_forecast (id, question_id, entrant_id, market, probabilities, "
            "rationale) VALUES (%s, %s, %s, 'regulation', %s, '') "
            "ON CONFLICT (id) DO UPDATE SET probabilities = excluded.probabilities",
            *(kept.pk, kept.question_id, kept.entrant_id, SURE),
        )
    assert Forecast.objects.get().probabilities["home"] == "0.2"


def test_a_lock_moves_until_the_match_starts_and_never_after(fixture):
    insert_lock(fixture, FUTURE, final=False)
    with refused("cannot lock in the future"):
        insert_lock(fixture, FUTURE, final=True)
    see(in_hours(2), "FULL_TIME")
    for when in (PAST, FUTURE):
        with refused("its lock cannot move"):
            insert_lock(fixture, when, final=False)
    with refused("append-only"):
        sql("UPDATE fixtures_app_lock SET locks_at = %s", FUTURE)


def test_a_final_lock_moves_only_earlier_and_with_a_reason(fixture):
    def relock(locks_at, **more):
        row = {"question_id": fixture.question_id, "scheduled_at": FUTURE, "reason": "because"}
        insert("fixtures_app_lock", **row | more, locks_at=locks_at, final=True)

    relock("2021-01-01 12:00:00")
    relock("2021-01-01 11:00:00")
    # The last sorts first as text, and is 16:00 in UTC.
    for when in ("11:00:00", "11:00:00.000", "11:30:00", "13:00:00", "10:00:00-06:00"):
        with refused("except earlier"):
            relock(f"2021-01-01 {when}")
    for more in ({"reason": " "}, {"id": 0}):
        with refused("except earlier"):
            relock(PAST, **more)
    relock(PAST)
    assert fixture.question.moves()[-1].locks_at.year == 2020


def test_a_live_competition_cannot_become_an_archive(fixture):
    with refused("for ever"):
        sql("UPDATE fixtures_app_competition SET kind = 'archive', following = FALSE")
    with refused("cannot be deleted"):
        sql("DELETE FROM fixtures_app_competition")
    if connection.vendor == "sqlite":
        with refused("cannot be replaced"):
            sql("REPLACE INTO fixtures_app_competition SELECT * FROM fixtures_app_competition")


def test_a_record_cannot_be_handed_to_another_slug(fixture):
    model()
    sql("UPDATE forecasts_entrant SET slug = 'acme/typo-fixed'")
    forecast(fixture, 0.2, 0.3, 0.5, by="acme/typo-fixed")
    with refused("keeps its slug"):
        sql("UPDATE forecasts_entrant SET slug = 'acme/other'")
    if connection.vendor == "sqlite":
        holder, usurper = model("acme/typo-fixed").pk, model("rival/one").pk
        with refused("keeps its slug|cannot be replaced"):
            sql("UPDATE OR REPLACE forecasts_entrant SET id = %s WHERE id = %s", holder, usurper)


@pytest.mark.parametrize("market", ["banana", "advance"])
def test_probabilities_must_fit_their_market(fixture, market):
    with refused("prices_its_market"):
        insert_forecast(fixture, market=market)


@pytest.mark.parametrize("stated", ['{"home": "0.5"}', '{"home": "2", "away": "-1"}', "{}"])
def test_probabilities_must_add_up(fixture, stated):
    with refused("sum to 1"):
        insert_forecast(fixture, probabilities=stated)


def test_a_result_needs_a_final_lock_and_a_correction_a_reason(fixture):
    row = {"outcome": "home", "advanced": "", "source": "feed", "reason": ""}
    with refused("locked for good"):
        insert("settlement_result", question_id=fixture.question_id, **row)
    see(in_hours(2), "FULL_TIME")
    insert("settlement_result", question_id=fixture.question_id, **row)
    with refused("needs a reason"):
        insert("settlement_result", question_id=fixture.question_id, **row)


def test_a_missing_trigger_is_noticed_and_migrate_restores_it(committed_db):
    name = "guard_forecasts_forecast_update"
    assert "triggers that guard the record are in place" in run("doctor")
    if connection.vendor == "sqlite":
        sql(f"DROP TRIGGER {name}")
    else:
        sql(f"ALTER TABLE forecasts_forecast DISABLE TRIGGER {name}")

    [warning] = checks.run_checks(tags=["database"], databases=["default"])
    assert name in warning.msg
    with pytest.raises(CommandError, match="1 problem"):
        run("doctor")
    run("migrate")
    assert triggers.missing(connection) == []


def test_triggers_outlive_a_migration_that_rebuilds_their_tables(committed_db):
    run("migrate", "settlement", "zero")
    run("migrate")
    assert triggers.missing(connection) == []
