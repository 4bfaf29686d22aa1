"""American football, where a game that is level after overtime is a tie."""

from brier_cup.fixtures_app.sports.base import Words
from brier_cup.fixtures_app.sports.two_way import TwoWay, who_wins
from brier_cup.maths.elo import Tuning


class AmericanFootball(TwoWay):
    name, label, espn_path = "american-football", "American football", "football"
    leagues = ("nfl",)
    words = Words("game", "games", "kickoff", "final", "points")
    tasks = who_wins("overtime", ties=True)
    periods, period_minutes = 4, 15
    elo = Tuning.two_way(k=40, home_advantage=45)


AMERICAN_FOOTBALL = AmericanFootball()
