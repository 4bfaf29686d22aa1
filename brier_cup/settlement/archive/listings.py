"""The match that a row names, under the headings that its sport allows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, time, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo

from brier_cup.fixtures_app.sports import Sport
from brier_cup.fixtures_app.sports.soccer import SOCCER
from brier_cup.settlement.archive import cells
from brier_cup.settlement.archive.schedule import Listing
from brier_cup.settlement.archive.spreadsheet import Column, Row, Sheet
from brier_cup.settlement.archive.times import Times

MATCH = ("kickoff", "home", "away")
GAME = (("kickoff", "date", "gameday"), ("home", "home_team"), ("away", "away_team"))
CLOCK = ("time", "gametime")

THREE_WAY = "Soccer is three-way. Two-way games need an archive of their own, made with --sport."

NEW_YORK = ZoneInfo("America/New_York")
_NFLVERSE = ("game_type", "gameday", "gametime", "home_team")


@dataclass(frozen=True)
class Dialect:
    """How one import reads its files."""

    sport: Sport = SOCCER
    forgiving: bool = False
    zone: tzinfo = UTC
    odds_format: str | None = None
    credit: str = ""


class MatchSheet(Sheet):
    """A sheet in which every row is about a match. `stamp` is its other column of times."""

    def __init__(
        self,
        path: Path,
        required: Sequence[Column],
        optional: Sequence[Column],
        date_order: str | None,
        dialect: Dialect,
        stamp: str = "",
    ) -> None:
        self.dialect, two_way = dialect, dialect.sport.two_way
        naming, more = (GAME, [CLOCK, _NFLVERSE]) if two_way else (MATCH, [])
        hint = "" if two_way else THREE_WAY
        super().__init__(
            path, [*naming, *required], [*optional, *more], forgiving=dialect.forgiving, hint=hint
        )
        self.is_nflverse = all(each in self.columns for each in _NFLVERSE)
        self.zone = NEW_YORK if self.is_nflverse else dialect.zone
        self._day, self._home, self._away = map(self.heading, naming)
        self._clock = self.heading(CLOCK)
        self.times = Times(self, [self._day, stamp], date_order, self.zone)

    def listing(self, row: Row) -> Listing:
        kickoff, time_known = self.times.day_or_moment(row, self._day)
        if self._day != "kickoff" and not cells.is_blank(row, self._clock):
            local = kickoff.astimezone(self.zone)
            if local.time() == time():  # a spreadsheet may give a bare date its midnight
                kickoff, time_known = self.times.on_day(local.date(), row, self._clock), True
        home, away = cells.text(row, self._home), cells.text(row, self._away)
        return Listing(row.place, kickoff, time_known, home, away, may_drift=self.is_nflverse)

    def refuse_three_way(self, *columns: str) -> None:
        for column in (each for each in columns if each in self.columns):
            if row := next((row for row in self if not cells.is_blank(row, column)), None):
                raise self.header_place.refusal(
                    f"{column} is for soccer's three-way market, and row {row.place.row} fills "
                    "it. This archive is two-way: home or away, on home_score and away_score "
                    "with overtime included."
                )
