import time
from datetime import timedelta

import pytest
from django.utils import timezone

from brier_cup.markets.models import Line
from tests.support.cup import LEAGUE, counted, forecast, match, see
from tests.support.helpers import by_entrant, in_hours, run

pytestmark = pytest.mark.django_db


def test_a_late_forecast_is_kept_and_stays_late_when_the_kickoff_slips():
    forecast(see(in_hours(-0.1)), 0.5, 0.3, 0.2)
    time.sleep(0.002)
    forecast(see(in_hours(1)), 0.6, 0.2, 0.2)
    assert counted() == [False, True]


def test_a_match_seen_under_way_locks_before_its_kickoff():
    kickoff = in_hours(3)
    forecast(see(kickoff), 0.5, 0.3, 0.2)
    forecast(see(kickoff, "FIRST_HALF"), 0.9, 0.05, 0.05)
    assert counted() == [True, False]


def test_the_lock_never_reopens():
    for minute in (1, 2):
        see(in_hours(3), "FIRST_HALF", minute=minute)
    locked_at = match()["locks_at"]
    for status in ("ABANDONED", "POSTPONED", "SCHEDULED"):
        fixture = see(in_hours(48), status)
    forecast(fixture, 0.5, 0.3, 0.2)
    assert (match()["locks_at"], counted()) == (locked_at, [False])


def test_a_forecast_made_after_a_kickoff_that_was_reported_late_does_not_count():
    forecast(see(in_hours(3)), 0.5, 0.3, 0.2)
    see(in_hours(-1), "SECOND_HALF")
    assert counted() == [False]


@pytest.mark.parametrize("status", ["POSTPONED", "CANCELED", "SUSPENDED"])
def test_a_match_called_off_before_any_play_has_not_started(status):
    see(in_hours(-1), status)
    forecast(see(in_hours(20)), 0.5, 0.3, 0.2)
    assert counted() == [True]


def test_a_forecast_never_scores_against_other_teams():
    kickoff = in_hours(3)
    forecast(see(kickoff), 0.5, 0.3, 0.2)
    see(kickoff, away="Corve", odds=None)
    see(kickoff, "FULL_TIME", (1, 0), away="Corve")
    run("settle")
    assert (match()["result_90"], counted()) == ("home", [False])
    assert {row["n"] for row in by_entrant("standings", LEAGUE).values()} == {0}


def test_the_market_is_the_last_line_before_the_lock():
    kickoff = timezone.now() + timedelta(seconds=2)
    for odds in [("+120", "+250", "+250")] * 2 + [("+100", "+300", "+300"), None]:
        see(kickoff, odds=odds)
    time.sleep((kickoff - timezone.now()).total_seconds() + 0.01)
    see(kickoff, odds=("-900", "+900", "+2000"))
    see(kickoff, "FULL_TIME", (1, 0))
    run("settle")
    assert Line.objects.count() == 2
    assert by_entrant("standings", LEAGUE)["market"]["brier"] == pytest.approx(0.375)
