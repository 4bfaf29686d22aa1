"""Ice hockey. ESPN's score gives a shoot-out's winner one more goal, so it settles the game."""

from brier_cup.fixtures_app.espn.wire import Match
from brier_cup.fixtures_app.models import Phase
from brier_cup.fixtures_app.sports.base import Words
from brier_cup.fixtures_app.sports.two_way import TwoWay, who_wins
from brier_cup.maths.elo import Tuning


class Hockey(TwoWay):
    name = espn_path = "hockey"
    label = "ice hockey"
    leagues = by_closing_year = ("nhl",)
    words = Words("game", "games", "face-off", "final", "goals")
    tasks = who_wins("overtime and a shoot-out")
    endings = TwoWay.endings | {Phase.SHOOTOUT: "After a shoot-out, which counts as one goal."}
    periods, period_minutes = 3, 20
    elo = Tuning.two_way(k=8, home_advantage=30)

    def phase(self, match: Match) -> Phase:
        """Period 5 is a shoot-out or, in the playoffs, a second overtime."""
        return Phase.SHOOTOUT if self.clock(match).endswith("SO") else super().phase(match)


HOCKEY = Hockey()
