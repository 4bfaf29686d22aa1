"""Baseball, which has innings and no clock."""

from brier_cup.fixtures_app.espn.wire import Match
from brier_cup.fixtures_app.models import Phase
from brier_cup.fixtures_app.sports.base import Words
from brier_cup.fixtures_app.sports.two_way import TwoWay, who_wins
from brier_cup.maths.elo import Tuning


class Baseball(TwoWay):
    name = label = espn_path = "baseball"
    leagues = ("mlb",)
    words = Words("game", "games", "first pitch", "final", "runs")
    tasks = who_wins("extra innings")
    endings = {Phase.EXTRA_TIME: "After extra innings."}
    periods, period_minutes = 9, 2  # `minute` counts half-innings
    elo = Tuning.two_way(k=4, home_advantage=24)

    def minute(self, match: Match) -> int:
        """Half-innings played. ESPN has a game in its first inning from the day it is listed."""
        top_is_over = any(half in self.clock(match) for half in ("Mid ", "Bot ", "End "))
        return self.period_minutes * max(match.status.period - 1, 0) + top_is_over


BASEBALL = Baseball()
