"""The history is played out of order, which is sound only while its dates keep these bounds."""

from datetime import UTC, datetime, timedelta

import pytest

from brier_cup.demo import arena_history, history, tournament
from brier_cup.markets.txline.fixtures import LOOK_BACK

SUNDAY = datetime(2026, 7, 5, tzinfo=UTC)


@pytest.mark.parametrize("hours", [0.01, 84, 167.99])
def test_the_substitution_falls_in_the_cups_break_and_the_arenas_first_week(hours):
    opened_at = SUNDAY + timedelta(hours=hours)
    substituted, began = opened_at - history.SUBSTITUTED_AGO, arena_history.first_sunday(opened_at)
    kickoffs = [match.kickoff for match in tournament.edition(opened_at, 0)]
    before, after = kickoffs[tournament.BREAK_AFTER - 1 : tournament.BREAK_AFTER + 1]
    assert before < substituted < after - history.ASKED_BEFORE
    assert began < substituted < began + timedelta(weeks=1)
    assert opened_at - kickoffs[0] < LOOK_BACK
