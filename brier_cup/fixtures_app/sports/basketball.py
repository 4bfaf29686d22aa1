"""Basketball: four quarters, and as many overtimes as it takes."""

from brier_cup.fixtures_app.sports.base import Words
from brier_cup.fixtures_app.sports.two_way import TwoWay, who_wins
from brier_cup.maths.elo import Tuning


class Basketball(TwoWay):
    name = label = espn_path = "basketball"
    leagues, by_closing_year = ("nba", "wnba"), ("nba",)
    words = Words("game", "games", "tip-off", "final", "points")
    tasks = who_wins("overtime")
    # The WNBA's quarter. With the NBA's 12, a WNBA game would seem under way before its tip-off.
    periods, period_minutes = 4, 10
    elo = Tuning.two_way(k=20, home_advantage=50)


BASKETBALL = Basketball()
