"""What the same bets would have paid by luck alone."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from brier_cup.maths.columns import Array, total
from brier_cup.maths.kelly import STARTING_BANKROLL, Bet
from brier_cup.maths.portfolio import Holding
from brier_cup.maths.scoring import Score

RUNS = 2000
SEED = 1950
MOST_REPLAYED = 200
MARKS = 0.05, 0.5, 0.95
# The same wins, summed in another order, must count as a tie.
TIE = 1e-9
LEAST_PRICE = 1e-6


@dataclass(frozen=True, slots=True)
class Luck:
    """Final bankrolls, or a trader's P/L: `low` to `high` is the central 90%."""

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
    marks, percentile = _spread(chance, swing, total(swing[won]))
    low, median, high = (float(STARTING_BANKROLL) * np.exp(marks + total(losses))).tolist()
    return Luck(len(chance), low, median, high, actual, percentile)


class Exposure(NamedTuple):
    """A position as a bet on its market's outcome 0."""

    market: int
    chance: float
    swing: float
    """Dollars between outcome 0 gaining ground and losing it. Negative for the other side."""
    fees: float
    pnl: float


def exposure(holding: Holding) -> Exposure:
    """Shares bought at p end at p + k(1 − p) with chance p, and otherwise at p − kp.

    That is a fair bet for any k. It is 1 for a market held until it resolved, and is otherwise
    the share of the way to 1 or 0 that the price really went, until the sale or until now.
    So 100 shares bought at 0.20 and now at 0.60 could as well be at 0.10, and swing by $50.
    """
    made, pnl = holding.turnover, float(holding.realised + holding.unrealised)
    fees = float(made.buying_fees + made.selling_fees)
    price = float((made.paid - made.buying_fees) / made.bought)
    price, moved = min(max(price, LEAST_PRICE), 1 - LEAST_PRICE), pnl + fees
    swing = moved / (1 - price) if moved > 0 else -moved / price
    if holding.side:
        return Exposure(holding.market, 1 - price, -swing, fees, pnl)
    return Exposure(holding.market, price, swing, fees, pnl)


def trading_range(exposures: Iterable[Exposure]) -> Luck | None:
    """The P/L of the same positions with the prices paid as the truth, or None without any.

    Positions in one market share one draw, at their mean price, since a model that backs it in
    five cohorts has made one bet. Markets are independent, and fees are paid in every run.
    $400 won on 1,000 shares at 0.60 has a range of −600 to 400 and a percentile near 0.7.
    """
    market, chances, swings, fees, pnls = np.array(list(exposures)).reshape(-1, 5).T
    if not len(market):
        return None
    _, index = np.unique(market, return_inverse=True)
    swing, size = np.bincount(index, swings), np.bincount(index, abs(swings))
    at_risk = abs(swing) > TIE
    chance = np.bincount(index, abs(swings) * chances)[at_risk] / size[at_risk]
    actual, all_lost = total(pnls), -total(fees) - total(chance * swing[at_risk])
    marks, percentile = _spread(chance, swing[at_risk], actual - all_lost)
    low, median, high = (marks + all_lost).tolist()
    return Luck(len(size), low, median, high, actual, percentile)


def _spread(chance: Array, swing: Array, gained: float) -> tuple[Array, float]:
    """The `MARKS` of the sum of the swings that are won, and the percentile of `gained`."""
    return (_replayed if len(chance) <= MOST_REPLAYED else _in_the_limit)(chance, swing, gained)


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
