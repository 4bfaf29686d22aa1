"""The demo's basketball league, through the real reader."""

from datetime import timedelta

from brier_cup.demo import basketball, history, openrouter
from brier_cup.demo.world import World
from brier_cup.fixtures_app.espn.wire import Event
from brier_cup.fixtures_app.sports.basketball import BASKETBALL
from brier_cup.forecasts import roster
from tests.support.helpers import by_entrant


def test_its_history_is_forecast_priced_and_settled(db):
    world, sharp = World(), openrouter.SHARP
    began = world.opened_at - timedelta(days=30)
    for each in (sharp, openrouter.ERRATIC):
        roster.add(each.slug, lab=each.lab, at=began)
    history._seat_briefed(began)
    history._replay_league(world)
    table = by_entrant("standings", basketball.SLUG, "--by", "model")
    assert table["market"]["n"] == table[sharp.slug]["n"] == basketball.PLAYED
    assert table[history.BRIEFED]["n"]


def test_a_games_clock_only_runs_forward_and_its_odds_vanish():
    opened_at = World().opened_at
    games = (basketball.game(opened_at, number) for number in range(100))
    game = next(each for each in games if each.minutes > basketball.REGULATION)
    times = [game.tip_off + n * basketball.MINUTE for n in range(-1, game.minutes + 1)]
    before, *playing, after = (Event.model_validate(basketball.event(game, t)).match for t in times)
    minutes = [BASKETBALL.minute(each) for each in playing]
    assert minutes == sorted(minutes)
    assert before.odds
    assert not any(each.odds for each in (*playing, after))
    assert (BASKETBALL.clock(playing[-1]), BASKETBALL.clock(after)) == ("1:00 - OT", "Final/OT")
