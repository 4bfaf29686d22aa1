"""Elo ratings, with Davidson's (1970) model of the draw."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from math import exp
from typing import Self

from brier_cup.maths.played import Played, advancing
from brier_cup.maths.probabilities import AWAY, DRAW, HOME

START = 1500.0
K, PROVISIONAL_K, SETTLING_MATCHES = 20.0, 60.0, 20
FIRST_SEASON, NEWCOMER = timedelta(days=200), 1420.0
HOME_ADVANTAGE, HOME_K = 80.0, 1.0
DRAW_WEIGHT, DRAW_K = 0.75, 0.01
FURTHER_GOAL = 0.42
WIDEST_MARGIN = 30
OFF_SEASON = timedelta(days=90)

_POINTS = {HOME: 1.0, DRAW: 0.5, AWAY: 0.0}


@dataclass(frozen=True)
class Tuning:
    """What differs between sports. The defaults are football's."""

    k: float = K
    provisional_k: float = PROVISIONAL_K
    home_advantage: float = HOME_ADVANTAGE
    draw_weight: float = DRAW_WEIGHT
    newcomer: float = NEWCOMER
    carried_over: float = 1.0
    """The share of a rating's distance from `START` that survives an off-season."""

    @classmethod
    def two_way(cls, *, k: float, home_advantage: float) -> Self:
        """With no weight on the draw it is plain Elo. Nobody is promoted, and drafts level up."""
        return cls(k, k, home_advantage, draw_weight=0, newcomer=START, carried_over=2 / 3)


@dataclass
class Elo:
    """Home : draw : away = 10^(d/800) : ν : 10^(−d/800), for d = home + advantage − away.

    So the odds of a home win against an away win are Elo's own, 10^(d/400). A result moves both
    ratings by K × (points − expected points), where a win is 1 and a draw ½. That is a step up
    the gradient of the result's log-likelihood, and the advantage and ln ν take such steps too.
    A new side's K is higher, by an amount that halves every `SETTLING_MATCHES`. The score plays
    no part. With d = 0 and ν = 0.75 a draw has 0.75 / 2.75 = 0.273.
    """

    ratings: dict[int, float] = field(default_factory=dict)
    played: Counter[int] = field(default_factory=Counter)
    home_advantage: float = HOME_ADVANTAGE
    draw_weight: float = DRAW_WEIGHT
    matches: int = 0
    began: datetime | None = None
    tuning: Tuning = Tuning()
    last_played: dict[int, datetime] = field(default_factory=dict)

    @classmethod
    def tuned(cls, tuning: Tuning) -> Self:
        return cls(
            home_advantage=tuning.home_advantage, draw_weight=tuning.draw_weight, tuning=tuning
        )

    def rating(self, team: int, at: datetime) -> float:
        """A side that turns up after the first season was promoted, as a rule, so starts lower."""
        late = self.began is not None and at - self.began > FIRST_SEASON
        rating = self.ratings.get(team, self.tuning.newcomer if late else START)
        if at - self.last_played.get(team, at) > OFF_SEASON:
            return rating - (1 - self.tuning.carried_over) * (rating - START)
        return rating

    def learn(self, matches: Iterable[Played]) -> None:
        """In kickoff order. Learning in several goes is the same as learning in one."""
        for match in matches:
            at, self.began = match.kickoff, self.began or match.kickoff
            chances = self.regulation(match.home, match.away, at, neutral=match.neutral)
            surprise = _POINTS[match.outcome] - chances[HOME] - chances[DRAW] / 2
            for team, gain in ((match.home, surprise), (match.away, -surprise)):
                unsettled = 0.5 ** (self.played[team] / SETTLING_MATCHES)
                step = self.tuning.k + self.tuning.provisional_k * unsettled
                self.ratings[team] = self.rating(team, at) + step * gain
                self.played[team] += 1
                self.last_played[team] = at
            self.home_advantage += 0 if match.neutral else HOME_K * surprise
            self.draw_weight *= exp(DRAW_K * ((match.outcome == DRAW) - chances[DRAW]))
            self.matches += 1

    def regulation(
        self, home: int, away: int, at: datetime, *, neutral: bool = False
    ) -> dict[str, float]:
        advantage = 0 if neutral else self.home_advantage
        edge = 10 ** ((self.rating(home, at) + advantage - self.rating(away, at)) / 800)
        total = edge + self.draw_weight + 1 / edge
        return {HOME: edge / total, DRAW: self.draw_weight / total, AWAY: 1 / edge / total}

    def winner(
        self, home: int, away: int, at: datetime, *, neutral: bool = False
    ) -> dict[str, float]:
        """Given that there is one."""
        chances = self.regulation(home, away, at, neutral=neutral)
        return {side: chances[side] / (1 - chances[DRAW]) for side in (HOME, AWAY)}

    def advance(self, home: int, away: int, at: datetime, lead: int = 0) -> dict[str, float]:
        """A level tie is split by relative strength, home / (home + away), as The Market's is.

        Elo knows no scores, so against a first leg's `lead` a win is by m goals with chance
        (1 − q) q^(m − 1), where q is `FURTHER_GOAL`.
        """
        chances = self.regulation(home, away, at)
        margins = {0: chances[DRAW]}
        for margin in range(1, WIDEST_MARGIN + 1):
            share = (1 - FURTHER_GOAL) * FURTHER_GOAL ** (margin - 1)
            margins |= {margin: chances[HOME] * share, -margin: chances[AWAY] * share}
        return advancing(margins, lead, chances[HOME] / (chances[HOME] + chances[AWAY]))
