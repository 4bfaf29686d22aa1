"""What the US leagues share: a game is priced home or away, and overtime counts."""

import re
from datetime import timedelta
from math import ceil

from brier_cup.fixtures_app.espn.wire import Event, Match
from brier_cup.fixtures_app.models import Fixture, Market, Phase
from brier_cup.fixtures_app.sports.base import Sport, Task
from brier_cup.maths.markets import MARKET_TYPES

PRESEASON, REGULAR_SEASON, OFF_SEASON = 1, 2, 4


def who_wins(overtime: str, *, ties: bool = False) -> dict[str, Task]:
    text = f"Give each side's probability of winning the game, counting {overtime}."
    if ties:
        text += " A tie voids the question, so assume that there is a winner."
    return {Market.WINNER: Task(text, "Who wins?", span="of winning", priced="the winner")}


class TwoWay(Sport):
    posed = MARKET_TYPES[Market.WINNER]
    endings = {Phase.EXTRA_TIME: "After overtime."}
    breaks = ()  # ESPN's own words name them
    longest = timedelta(hours=6)
    heavy = relists = True
    period_minutes: int

    def minute(self, match: Match) -> int:
        status = match.status
        before = self.period_minutes * max(status.period - 1, 0)
        if status.type.completed:
            return self.period_minutes * min(max(status.period, 0), self.periods)
        # The clock counts down, but also reads 0 before the start.
        if status.type.state == "pre" or not status.clock:
            return before
        return before + max(ceil(self.period_minutes - status.clock / 60), 0)

    def clock(self, match: Match) -> str:
        return match.status.type.short_detail or super().clock(match)

    def elapsed(self, fixture: Fixture) -> tuple[int, int | None]:
        """The clock stops so often that it sets no upper limit."""
        return min(fixture.minute, self.period_minutes * self.periods), None

    def counts(self, event: Event) -> bool:
        """An all-star game is filed under the regular season."""
        unofficial = (
            event.season.type in (PRESEASON, OFF_SEASON) or event.season.slug == "preseason"
        )
        return not (unofficial or event.match.kind == "ALLSTAR")

    def stage(self, event: Event) -> str:
        """A playoff game's headline, or its place in a doubleheader."""
        headline = event.match.headline
        if (event.season.type or REGULAR_SEASON) != REGULAR_SEASON:
            return headline or super().stage(event)
        twin = re.match(r"Doubleheader - Game \d", headline)
        return twin[0] if twin else ""

    def is_neutral(self, match: Match) -> bool:
        return match.neutral_site
