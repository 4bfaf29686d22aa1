"""The home page's answer and standings."""

from dataclasses import dataclass
from typing import Self

from brier_cup.leaderboard import rows
from brier_cup.leaderboard.headline import ONLY_ARCHIVES, Headline, headline
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import Scope
from brier_cup.leaderboard.sharing import previews


@dataclass(frozen=True)
class Table:
    scope: Scope
    headline: Headline
    standings: list[Row]

    @classmethod
    def of(cls, scope: Scope) -> Self:
        standings = rows.brief_standings(scope.record, by_lab=scope.by_lab)
        whole = not (scope.period or scope.season)
        if whole and scope.archives_left_out and not any(row["n"] for row in standings):
            return cls(scope, ONLY_ARCHIVES, standings)
        answer = headline(
            scope.record.board.standings(by_lab=scope.by_lab),
            by_lab=scope.by_lab,
            cautions={row["entrant"]: row["cautions"] for row in standings},
            period=scope.period,
        )
        return cls(scope, answer, standings)

    @property
    def preview(self) -> previews.Preview:
        return previews.of_home(self.scope, self.headline, self.standings)
