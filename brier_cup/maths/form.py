"""League tables and records, from finished matches."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from brier_cup.maths.played import Played
from brier_cup.maths.probabilities import DRAW, HOME

WON, DREW, LOST = "won", "drew", "lost"


def result_for(team: int, match: Played) -> str:
    if match.outcome == DRAW:
        return DREW
    return WON if (match.outcome == HOME) == (match.home == team) else LOST


def goals_for(team: int, match: Played) -> tuple[int, int] | None:
    """Scored, and then conceded."""
    return match.goals if match.goals is None or match.home == team else match.goals[::-1]


@dataclass(slots=True)
class Tally:
    won: int = 0
    drew: int = 0
    lost: int = 0
    scored: int = 0
    conceded: int = 0
    scoreless: bool = False
    """Some match has a winner and no score, so the goals are not all there."""

    def add(self, team: int, match: Played) -> None:
        result, goals = result_for(team, match), goals_for(team, match)
        self.won += result == WON
        self.drew += result == DREW
        self.lost += result == LOST
        self.scoreless |= goals is None
        if goals:
            self.scored += goals[0]
            self.conceded += goals[1]

    @property
    def played(self) -> int:
        return self.won + self.drew + self.lost

    @property
    def points(self) -> int:
        return 3 * self.won + self.drew

    @property
    def share(self) -> float:
        """The winning percentage, in which a tie is half a win."""
        return (self.won + self.drew / 2) / self.played


def tally(team: int, matches: Iterable[Played]) -> Tally:
    total = Tally()
    for match in matches:
        total.add(team, match)
    return total


def table(
    matches: Iterable[Played], names: Mapping[int, str], *, by_share: bool = False
) -> list[tuple[int, Tally]]:
    """By points or share, goal difference, goals and then name. No deduction is known."""
    rows: dict[int, Tally] = defaultdict(Tally)
    for match in matches:
        for team in (match.home, match.away):
            rows[team].add(team, match)

    def order(team: int) -> tuple[float, int, int, str]:
        row = rows[team]
        merit = row.share if by_share else row.points
        return -merit, row.conceded - row.scored, -row.scored, names[team]

    return [(team, rows[team]) for team in sorted(rows, key=order)]
