"""Dixon and Coles's (1997) model of football scores, weighted by time.

Home goals are Poisson with mean λ = H × attack(home) × leak(away), and away goals with mean
μ = A × attack(away) × leak(home). H and A are an average side's goals at home and away. Attack
and leak average 1, and a higher leak is a worse defence. The chances of 0-0, 0-1, 1-0 and 1-1
are multiplied by τ = 1 − λμρ, 1 + λρ, 1 + μρ and 1 − ρ, so a negative ρ adds low draws.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import fsum

import numpy as np
from numpy.typing import NDArray

from brier_cup.maths.played import Played, advancing
from brier_cup.maths.probabilities import AWAY, DRAW, HOME

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

HALF_LIFE, WINDOW = timedelta(days=300), timedelta(days=1500)
PRIOR_GOALS = 7.0
FIRST_SEASON, NEWCOMER = timedelta(days=200), 0.85
PRIOR_MATCHES, USUAL_GOALS = 20.0, (1.5, 1.15)
USUAL_RHO, RHO_SPREAD = -0.05, 0.05
MOST_GOALS = 6
"""A side's goals beyond this are not learnt from, so a freak score is only a heavy defeat."""

_TOLERANCE, _MOST_ROUNDS = 1e-6, 100
_RHOS = np.linspace(-0.25, 0.25, 51)
_GOALS = np.arange(21)
_FACTORIALS = np.cumprod(np.maximum(_GOALS, 1), dtype=np.float64)
_EXTRA_TIME = 30 / 90


@dataclass(frozen=True)
class Fit:
    strengths: Mapping[int, tuple[float, float]]
    """Attack and leak, by team."""
    unseen: tuple[float, float]
    goals: tuple[float, float]
    """H and A."""
    rho: float
    matches: int

    def expected_goals(self, home: int, away: int) -> tuple[float, float]:
        """λ and μ."""
        attack, leak = zip(
            *(self.strengths.get(team, self.unseen) for team in (home, away)), strict=True
        )
        return (
            min(self.goals[0] * attack[0] * leak[1], MOST_GOALS),
            min(self.goals[1] * attack[1] * leak[0], MOST_GOALS),
        )

    def regulation(self, home: int, away: int) -> dict[str, float]:
        chances = margins(*self.expected_goals(home, away), self.rho)
        return {
            HOME: fsum(chance for margin, chance in chances.items() if margin > 0),
            DRAW: chances[0],
            AWAY: fsum(chance for margin, chance in chances.items() if margin < 0),
        }

    def advance(self, home: int, away: int, lead: int = 0) -> dict[str, float]:
        """A level tie has 30 more minutes at the same rates, and then a shoot-out at evens."""
        scored, conceded = self.expected_goals(home, away)
        if_level = advancing(margins(scored * _EXTRA_TIME, conceded * _EXTRA_TIME), 0, 0.5)[HOME]
        return advancing(margins(scored, conceded, self.rho), lead, if_level)


def margins(home_rate: float, away_rate: float, rho: float = 0) -> dict[int, float]:
    """The chance of each home minus away score. ρ is held to where no τ is negative.

    With λ = μ = 1 a draw has 0.3085, and with ρ = −0.1 it has 0.2 / e² more: 0.3356.
    """
    rho = min(max(rho, -1 / max(home_rate, away_rate)), 1 / (home_rate * away_rate), 1)
    home, away = home_rate**_GOALS / _FACTORIALS, away_rate**_GOALS / _FACTORIALS
    weights, level = np.convolve(home, away[::-1]), len(_GOALS) - 1
    # Before scaling, τ moves λμρ from each of 0-0 and 1-1 to each of 0-1 and 1-0.
    weights[level - 1 : level + 2] += home_rate * away_rate * rho * np.array([1, -2, 1])
    return dict(enumerate((weights / weights.sum()).tolist(), start=-level))


class Scores:
    """A competition's scores in kickoff order, as arrays that many fits can share."""

    def __init__(self, matches: Sequence[Played]) -> None:
        self._known = np.array([match.goals is not None for match in matches], dtype=bool)
        self._times = np.array([match.kickoff.timestamp() for match in matches])
        # Numbered as they appear, so that no sum's rounding depends on what the teams are called.
        number: dict[int, int] = {}
        sides = [[number.setdefault(t, len(number)) for t in (m.home, m.away)] for m in matches]
        self._teams = list(number)
        self._sides = np.array(sides, dtype=np.intp).reshape(-1, 2).T
        goals = np.array([match.goals or (0, 0) for match in matches], dtype=np.float64)
        self._goals = goals.reshape(-1, 2).T.clip(max=MOST_GOALS)

    def fit(self, at: datetime, first: int | None = None) -> Fit:
        """From the `first` so many matches, those within `WINDOW` before `at`.

        A match weighs ½^(age / `HALF_LIFE`). Every fit starts afresh, so it depends on those
        matches alone, and not on which fits came before it.
        """
        ages = at.timestamp() - self._times[:first]
        used = np.flatnonzero(self._known[:first] & (ages > 0) & (ages <= WINDOW.total_seconds()))
        if not len(used):
            return Fit({}, (1, 1), USUAL_GOALS, USUAL_RHO, 0)
        ages, goals = ages[used], self._goals[:, used]
        weights = 0.5 ** (ages / HALF_LIFE.total_seconds())
        teams, sides = np.unique(self._sides[:, used].ravel(), return_inverse=True)
        sides = sides.reshape(2, -1)

        founded = ages.max() - FIRST_SEASON.total_seconds()
        usual = np.full(len(teams), NEWCOMER)
        usual[sides[:, ages >= founded]] = 1
        attack, leak, average = _strengths(sides, goals, weights, usual)
        rates = average[:, None] * attack[sides] * leak[sides[::-1]]
        strengths = zip(attack.tolist(), leak.tolist(), strict=True)
        return Fit(
            strengths=dict(zip((self._teams[each] for each in teams), strengths, strict=True)),
            unseen=(NEWCOMER, 1 / NEWCOMER) if founded > 0 else (1, 1),
            goals=(float(average[0]), float(average[1])),
            rho=_rho(goals, rates, weights),
            matches=len(used),
        )


def _strengths(
    sides: Indices, goals: Floats, weights: Floats, usual: Floats
) -> tuple[Floats, Floats, Floats]:
    """Attack, leak, and H and A. The rows of `sides` and `goals` are home and away.

    In turn, each becomes its weighted goals over those that the others expect (Maher, 1982),
    which climbs the Poisson likelihood. Both sums start with imagined goals, a gamma prior. It
    draws a side towards its `usual` strength, so one that never scored, or a group that never
    met another, still has an answer. A round takes time in proportion to the matches.
    """
    scorers, conceders, count = sides.ravel(), sides[::-1].ravel(), len(usual)
    weighted = goals * weights
    scored = np.bincount(scorers, weighted.ravel(), count) + PRIOR_GOALS * usual
    conceded = np.bincount(conceders, weighted.ravel(), count) + PRIOR_GOALS / usual
    total = weighted.sum(axis=1) + PRIOR_MATCHES * np.array(USUAL_GOALS)

    attack, leak, average = usual, 1 / usual, total / (weights.sum() + PRIOR_MATCHES)
    for _ in range(_MOST_ROUNDS):
        before, exposure = attack, np.outer(average, weights).ravel()
        attack = scored / (np.bincount(scorers, exposure * leak[conceders], count) + PRIOR_GOALS)
        attack /= attack.sum() / count
        threat = attack[scorers]
        leak = conceded / (np.bincount(conceders, exposure * threat, count) + PRIOR_GOALS)
        leak /= leak.sum() / count
        expected = ((threat * leak[conceders]).reshape(2, -1) * weights).sum(axis=1)
        average = total / (expected + PRIOR_MATCHES)
        if np.abs(attack - before).max() < _TOLERANCE:
            break
    return attack, leak, average


def _rho(goals: Floats, rates: Floats, weights: Floats) -> float:
    """The ρ, to 0.01, that maximises Σ weight × ln τ under a normal prior, given λ and μ.

    τ leaves each side's mean goals as they were, so little is lost by fitting it second.
    """
    low = (goals <= 1).all(axis=0)
    goals, rates = goals[:, low], rates[:, low]
    slopes = np.where(goals == 0, rates, 1).prod(axis=0) * np.where(goals[0] == goals[1], -1, 1)
    taus = (1 + np.outer(_RHOS, slopes)).clip(min=1e-9)
    prior = ((_RHOS - USUAL_RHO) / RHO_SPREAD) ** 2 / 2
    return float(_RHOS[((np.log(taus) * weights[low]).sum(axis=1) - prior).argmax()])
