"""What the same bets would have paid by luck alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from brier_cup.maths.columns import Array, total
from brier_cup.maths.kelly import STARTING_BANKROLL, Bet
from brier_cup.maths.scoring import Score

RUNS = 2000
SEED = 1950
MOST_REPLAYED = 200
MARKS = 0.05, 0.5, 0.95
# The same wins, summed in another order, must count as a tie.
TIE = 1e-9


@dataclass(frozen=True, slots=True)
class Luck:
    """Final bankrolls: `low` to `high` is the central 90%."""

    bets: int
    low: float
    median: float
    high: float
    actual: float
    percentile: float
    """The share of runs, from 0 to 1, that ended below `actual`. A tie counts as half."""


def bankroll_range(ledger: Iterable[tuple[Score, Bet]]) -> Luck:
    """Replay the bets 2,000 times with the market's de-vigged probabilities as the truth.

    A parametric bootstrap (Efron and Tibshirani, 1993). Each bet keeps its odds d and its share
    f of the bankroll, which it multiplies by 1 + f(d − 1) or 1 − f. Bets are independent.
    Above `high` is more than luck usually gives, on one look: it is not a verdict.
    Past 200 bets the same distribution is worked out from its first three moments instead.
    One winning bet of a tenth at evens has a range of 900 to 1,100 and a percentile near 0.75.
    """
    actual, bets = STARTING_BANKROLL, []
    for score, bet in ledger:
        actual = bet.bankroll_after
        if bet.pick and bet.odds and score.line_probabilities:
            share = bet.stake / (bet.bankroll_after - bet.pnl)
            bets.append((score.line_probabilities[bet.pick], share, bet.odds, bet.pnl > 0))
    chance, share, odds, won = np.array(bets, dtype=float).reshape(-1, 4).T
    return range_of(chance, share, odds, won > 0, float(actual))


def range_of(chance: Array, share: Array, odds: Array, won: Array, actual: float) -> Luck:
    """`bankroll_range`, from each bet's chance, share of the bankroll, odds and result."""
    losses = np.log1p(-share)
    swing = np.log1p(share * (odds - 1)) - losses
    spread = _replayed if len(chance) <= MOST_REPLAYED else _in_the_limit
    marks, percentile = spread(chance, swing, total(swing[won]))
    low, median, high = (float(STARTING_BANKROLL) * np.exp(marks + total(losses))).tolist()
    return Luck(len(chance), low, median, high, actual, percentile)


def _replayed(chance: Array, swing: Array, gained: float) -> tuple[Array, float]:
    wins = np.random.default_rng(SEED).random((len(chance), RUNS)) < chance[:, None]
    runs = np.einsum("b,br->r", swing, wins)
    percentile = float(np.mean(gained - runs > TIE) + np.mean(gained - runs >= -TIE)) / 2
    return np.quantile(runs, MARKS, method="inverted_cdf"), percentile


def _in_the_limit(chance: Array, swing: Array, gained: float) -> tuple[Array, float]:
    """A sum of many bets is normal but for its skew (Cornish-Fisher and Edgeworth, to one term)."""
    variances, normal = chance * (1 - chance) * swing**2, NormalDist()
    mean, deviation = total(chance * swing), total(variances) ** 0.5
    skew = total(variances * (1 - 2 * chance) * swing) / deviation**3
    marks, z = np.array([normal.inv_cdf(each) for each in MARKS]), (gained - mean) / deviation
    percentile = normal.cdf(z) - normal.pdf(z) * skew * (z**2 - 1) / 6
    return mean + deviation * (marks + skew * (marks**2 - 1) / 6), min(max(percentile, 0), 1)
