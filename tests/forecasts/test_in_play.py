from decimal import Decimal

import pytest

from brier_cup.forecasts.in_play import note_moments, predict_in_play
from brier_cup.forecasts.models import InPlayForecast, Moment
from tests.support.cup import LEAGUE, counted, model, see
from tests.support.helpers import by_entrant, in_hours, run


@pytest.fixture
def poll():
    kickoff = in_hours(-0.1)

    def poll(*args, times=2, **kwargs):
        for _ in range(times):
            note_moments(see(kickoff, *args, **kwargs).competition)

    return poll


def moments():
    return list(Moment.objects.order_by("id").values_list("kind", flat=True))


def test_each_turn_of_play_is_one_moment(db, poll):
    red = {"reds": [("Brill", 3000)]}
    poll("SCHEDULED")
    poll("FIRST_HALF", times=3)
    poll("IN_PROGRESS", minute=9)
    poll("FIRST_HALF", (1, 0))
    poll("FIRST_HALF", (0, 0))
    poll("HALFTIME")
    poll("SECOND_HALF")
    for status in ("SECOND_HALF", "END_OF_REGULATION", "OVERTIME", "SHOOTOUT", "FINAL_PEN"):
        poll(status, **red)
    assert moments() == [
        *("kickoff", "goal", "goal_taken_back", "half_time", "red_card", "extra_time", "shootout")
    ]


def test_a_feed_that_flaps_triggers_nothing(db, poll):
    red = {"reds": [("Brill", 60)]}
    poll("FIRST_HALF", **red)
    poll("HALFTIME", **red)
    for _ in range(3):
        poll("HALFTIME", (1, 0), times=1, **red)
        poll("HALFTIME", **red)
        poll("FIRST_HALF", **red)
        poll("HALFTIME")
    assert moments() == ["kickoff", "half_time"]


def test_a_quiet_spell_is_a_moment_unless_the_clock_is_stuck(db, poll, settings):
    poll("FIRST_HALF", minute=1)
    poll("FIRST_HALF", minute=5)
    assert moments() == ["kickoff"]
    settings.QUIET_SECONDS = 0
    poll("FIRST_HALF", minute=11, times=4)
    assert moments() == ["kickoff", "quiet"]


def test_only_the_latest_moment_is_forecast_and_it_never_scores(openrouter, poll):
    model()
    poll("FIRST_HALF")
    poll("FIRST_HALF", (1, 0), minute=7)
    predict_in_play()
    predict_in_play()
    [call] = openrouter.calls
    assert "Score: home 1, away 0" in call["messages"][0]["content"]
    assert InPlayForecast.objects.get().moment.kind == "goal"

    poll("FULL_TIME", (1, 0))
    run("settle")
    assert by_entrant("standings", LEAGUE)["acme/one"]["n"] == 0
    assert by_entrant("bankroll", LEAGUE)["acme/one"]["ledger"] == []


def test_in_play_calls_leave_half_the_budget_for_scored_work(openrouter, poll, settings):
    settings.DAILY_BUDGET_USD = Decimal("0.04")
    model()
    for goals in range(4):
        poll("FIRST_HALF", (goals, 0))
        report = predict_in_play()
    assert len(openrouter.calls) == 2
    assert "half of the daily budget" in report.problems[0]

    see(in_hours(2), id="next")
    run("predict")
    assert counted("next") == [True]
