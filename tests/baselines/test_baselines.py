"""The baselines in a live competition."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from django.core.management import CommandError
from django.db import connection

from brier_cup.baselines import entrants, live
from brier_cup.baselines.entrants import COIN_FLIP, DIXON_COLES, ELO, ROSTER_AVERAGE
from brier_cup.core.jobs import Report
from brier_cup.fixtures_app.models import Fixture
from brier_cup.forecasts import roster
from brier_cup.forecasts.models import Forecast, RosterChange
from brier_cup.forecasts.predict import due_fixtures, predict
from brier_cup.maths.elo import Elo
from brier_cup.settlement import results
from tests.support.cup import KICKOFF, LEAGUE, forecast, model, see
from tests.support.factories import EntrantFactory
from tests.support.fakes import event
from tests.support.helpers import by_entrant, in_hours, rows, run

STATISTICAL = ELO, DIXON_COLES


@pytest.fixture
def seated(db):
    for slug in entrants.NAMES:
        entrants.seat(slug)


def said(league=LEAGUE, id="1"):
    """Each baseline's last forecast of a match."""
    made = Forecast.objects.filter(
        entrant__kind="baseline",
        question__competition__slug=league,
        question__fixture__external_id=id,
    )
    return {each.entrant.slug: each.chances for each in made.order_by("id")}


def past(score, id="past", hours_ago=100, **about):
    return see(in_hours(-hours_ago), "FULL_TIME", score, id=id, **about)


def test_without_a_key_they_forecast_once_and_are_scored(seated):
    see(KICKOFF)
    see(in_hours(100), id="distant")
    assert run("predict").startswith("Baselines: stored 3 forecasts. Models: ")
    assert "Baselines" not in run("predict")
    assert Forecast.objects.count() == 3

    see(KICKOFF, "FULL_TIME", (1, 0))
    run("settle")
    table = by_entrant("standings", LEAGUE)
    assert [table[slug]["n"] for slug in entrants.NAMES] == [1, 1, 1, 0]
    assert table[COIN_FLIP]["brier"] == pytest.approx(2 / 3)


def test_they_learn_from_a_past_season_as_soon_as_it_is_synced(seated, espn):
    long_ago = in_hours(-24 * 300)
    espn.events = [event(KICKOFF), event(long_ago, "FULL_TIME", (4, 0), id="old")]
    run("follow", LEAGUE)
    predict()
    before = said()
    run("follow", LEAGUE, "--months", f"{long_ago:%Y-%m}")
    predict()
    assert all(
        said()[slug]["home"] > before[slug]["home"] + Decimal("0.05") for slug in STATISTICAL
    )
    assert Forecast.objects.last().rationale.endswith("from 1 earlier match.")
    run("settle")
    assert "Baselines" not in predict().summary


def test_the_future_unfinished_play_and_other_leagues_change_nothing(seated):
    for league in ("a.1", "b.1"):
        past((2, 0), league=league)
        see(KICKOFF, league=league)
    see(in_hours(-1), "SECOND_HALF", (0, 9), id="today", league="b.1")
    see(in_hours(2), "FULL_TIME", (0, 9), id="later", league="b.1")
    see(in_hours(200), "FULL_TIME", (0, 9), id="next", league="b.1")
    past((0, 9), league="c.1")
    run("settle")
    predict()
    assert len(said("a.1")) == 3
    assert said("a.1") == said("b.1")

    past((0, 9), "today", hours_ago=1, league="b.1")
    predict()
    assert all(said("b.1")[slug]["home"] < said("a.1")[slug]["home"] for slug in STATISTICAL)


def test_a_locked_forecast_is_never_revised(seated):
    see(KICKOFF)
    predict()
    see(KICKOFF, "FIRST_HALF")
    past((0, 9))
    predict()
    assert Forecast.objects.count() == 3


def test_they_follow_rulings_and_the_score_after_90_minutes(seated):
    past((1, 1), league="true.1", stage="playoffs")
    misread = past((5, 0), stage="playoffs")
    results.correct(misread, score_90=(1, 1), final_score=(4, 1), reason="Misread.")
    results.void(past((5, 0), "void", 50), reason="Abandoned.")
    for league in (LEAGUE, "true.1"):
        see(KICKOFF, league=league)
    predict()
    assert said() == said("true.1")


def test_a_tie_is_priced_with_its_first_leg(seated):
    tie = {"stage": "semifinals"}
    see(KICKOFF, id="single", **tie)
    see(KICKOFF, leg={"value": 2}, **tie)
    predict()
    assert [list(each) for each in said(id="single").values()] == [["home", "away"]] * 3
    assert said() == {COIN_FLIP: {"home": Decimal("0.5"), "away": Decimal("0.5")}}

    past((3, 0), home="Brill", away="Ayle", leg={"value": 1}, **tie)
    predict()
    for slug in STATISTICAL:
        assert said()[slug]["home"] < Decimal("0.1") < said(id="single")[slug]["home"]
    assert (
        "away side leads by 3"
        in Fixture.objects.get(external_id="1").question.forecasts.last().rationale
    )


def test_the_average_pools_only_the_rosters_standing_forecasts(seated):
    fixture = see(KICKOFF)
    for kind in ("bot", "twin"):
        EntrantFactory(slug=kind, name=kind, lab=roster.lab_named(kind), kind=kind)
        forecast(fixture, 0, 0, 1, by=kind)
    forecast(fixture, 0, 1, by="other/market")
    predict()
    assert ROSTER_AVERAGE not in said()

    forecast(fixture, 0.1, 0.1, 0.8)
    forecast(fixture, 0.6, 0.3, 0.1)
    predict()
    assert list(map(float, said()[ROSTER_AVERAGE].values())) == [0.6, 0.3, 0.1]
    forecast(fixture, 0.59, 0.3, 0.11, by="bolt/two")
    predict()
    predict()
    assert list(map(float, said()[ROSTER_AVERAGE].values())) == [0.595, 0.3, 0.105]
    assert Forecast.objects.filter(entrant__slug=ROSTER_AVERAGE).count() == 2


def test_a_late_answer_stays_out_of_the_average_when_the_kickoff_slips(seated):
    forecast(see(in_hours(-1)), 0, 0, 1, by="late/one")
    forecast(see(KICKOFF), 0.5, 0.3, 0.2)
    predict()
    assert said()[ROSTER_AVERAGE]["home"] == Decimal("0.5")


def test_a_failing_baseline_stops_neither_the_models_nor_the_others(
    openrouter, seated, monkeypatch
):
    monkeypatch.setattr(Elo, "regulation", lambda *_: 1 / 0)
    model()
    see(KICKOFF)
    report = predict()
    assert report.problems == [f"{ELO} in {LEAGUE}: stopped by ZeroDivisionError: division by zero"]
    assert report.summary == "Baselines: stored 3 forecasts. Models: Stored 1 of 1 forecast due."
    assert list(said()) == [COIN_FLIP, DIXON_COLES, ROSTER_AVERAGE]
    assert said()[ROSTER_AVERAGE]["home"] == Decimal("0.6")


def test_racing_runs_store_each_forecast_once(committed_db, seated):
    forecast(see(KICKOFF), 0.5, 0.3, 0.2)
    report = Report()

    def race(_):
        try:
            return live.forecast(due_fixtures(), report)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(race, range(4))) == 4
    assert (report.problems, Forecast.objects.count()) == ([], 5)


def test_an_upgrade_seats_them_and_a_retired_one_stays_retired(db, settings):
    model()
    settings.SEED_DEFAULTS = True
    entrants.seat_defaults()
    run("baselines", "retire", ELO)
    entrants.seat_defaults()
    statuses = [row["status"] for row in rows("baselines", "list")]
    assert statuses == ["active", "retired", "active", "active"]
    assert len({each.lab for each in entrants.live()}) == 4

    see(KICKOFF)
    predict()
    assert ELO not in said()
    run("baselines", "seat", ELO)
    predict()
    assert ELO in said()
    changes = RosterChange.objects.filter(entrant__slug=ELO).order_by("id")
    assert [each.action for each in changes] == ["joined", "retired", "joined"]


@pytest.mark.parametrize(
    ("action", "slug", "cause"),
    [
        ("seat", ELO, "already seated"),
        ("seat", "elo", "They are baseline/coin-flip, "),
        ("retire", "acme/one", "not a seated baseline"),
    ],
)
def test_a_bad_change_names_its_cause(seated, action, slug, cause):
    model()
    with pytest.raises(CommandError, match=cause):
        run("baselines", action, slug)
