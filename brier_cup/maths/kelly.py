"""The quarter-Kelly bankroll: what a forecaster's disagreements with the line would have paid."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from brier_cup.maths.columns import Array
from brier_cup.maths.odds import Odds, payouts
from brier_cup.maths.probabilities import EVERY_OUTCOME, MATCH_MARKETS, Probabilities
from brier_cup.maths.record import Quote
from brier_cup.maths.scoring import Score

STARTING_BANKROLL = Decimal(1000)
LEAST_EDGE = Decimal("0.02")
KELLY_FRACTION = Decimal("0.25")
STAKE_CAP = Decimal("0.10")
LEAST_STAKE = Decimal("0.5")

NO_LINE = "no line before the lock"
NO_PRICE = "the line does not price this tie"
NOT_A_MATCH = "stated probabilities place no bets"
NO_EDGE = "no edge above 2%"
TOO_SMALL = "stake under 0.5"

# Odds such as 5/3 are rounded in their 28th digit, which must not tip an edge of exactly 2%.
EDGE_PRECISION = Decimal("1e-20")


@dataclass(frozen=True, slots=True)
class Bet:
    """A stake on `pick`, or no bet and the `reason`."""

    bankroll_after: Decimal
    pick: str | None = None
    probability: Decimal | None = None
    odds: Decimal | None = None
    edge: Decimal | None = None
    stake: Decimal = Decimal(0)
    pnl: Decimal = Decimal(0)
    reason: str = ""

    @property
    def result(self) -> str:
        if self.pick is None:
            return "no bet"
        return "win" if self.pnl > 0 else "loss"


def best_edge(probabilities: Probabilities, odds: Odds) -> tuple[str, Decimal]:
    edges = {
        name: (probabilities[name] * odds[name] - 1).quantize(EDGE_PRECISION)
        for name in EVERY_OUTCOME
        if name in probabilities
    }
    pick = max(edges, key=edges.__getitem__)  # max keeps the earliest of equals
    return pick, edges[pick]


def place(bankroll: Decimal, probabilities: Probabilities, odds: Odds, outcome: str) -> Bet:
    """Back the largest edge, p × d − 1, with bankroll × min(0.10, 0.25 × edge / (d − 1)).

    p = 0.5 at odds of 2.2 is an edge of 0.1, so 1,000 units stake 20.83.
    """
    pick, edge = best_edge(probabilities, odds)
    price = odds[pick]
    if edge <= LEAST_EDGE:
        return Bet(bankroll, edge=edge, reason=NO_EDGE)
    stake = bankroll * min(STAKE_CAP, KELLY_FRACTION * edge / (price - 1))
    if stake < LEAST_STAKE:
        return Bet(bankroll, edge=edge, reason=TOO_SMALL)
    pnl = stake * (price - 1) if pick == outcome else -stake
    return Bet(bankroll + pnl, pick, probabilities[pick], price, edge, stake, pnl)


def wager(
    bankroll: Decimal, probabilities: Probabilities, market: str, line: Quote | None, outcome: str
) -> Bet:
    """What a forecast bets against the locked line, if that line prices its market."""
    if market not in MATCH_MARKETS:
        return Bet(bankroll, reason=NOT_A_MATCH)
    if line is None:
        return Bet(bankroll, reason=NO_LINE)
    if not line.prices(market):
        return Bet(bankroll, reason=NO_PRICE)
    return place(bankroll, probabilities, payouts(line.odds, market), outcome)


def ledger(scores: Iterable[Score]) -> list[tuple[Score, Bet]]:
    """One row per scored forecast, staked one after another with the bankroll unrounded."""
    rows, bankroll = [], STARTING_BANKROLL
    for score in scores:
        bet = wager(bankroll, score.probabilities, score.market, score.line, score.outcome)
        rows.append((score, bet))
        bankroll = bet.bankroll_after
    return rows


def shares(chances: Array, odds: Array) -> tuple[Array, Array, Array]:
    """`place` for many rows: each pick, its share of the bankroll or 0, and its odds.

    Rounding the edges settles ties and the 2% threshold as the decimals do. NaN places no bet.
    """
    edges = np.nan_to_num(chances * odds - 1, nan=-1).round(12)
    picks = edges.argmax(1)
    edge, price = (each[np.arange(len(picks)), picks] for each in (edges, odds))
    wanted = edge > float(LEAST_EDGE)
    kelly = np.divide(edge, price - 1, np.zeros(len(picks)), where=wanted)
    return picks, np.minimum(float(STAKE_CAP), float(KELLY_FRACTION) * kelly), price


def bankrolls(share: Array, odds: Array, won: Array) -> Array:
    """`ledger` in floating point: the bankroll before each row, and then after the last."""
    wanted = share > 0
    share, least = share[wanted], float(LEAST_STAKE)
    growth = 1 + np.where(won[wanted], share * (odds[wanted] - 1), -share)
    path = np.r_[float(STARTING_BANKROLL), growth].cumprod()
    too_small = np.flatnonzero(path[:-1] * share < least)
    if len(too_small):  # from the first stake that is not placed, each depends on the last
        first, ruin = too_small[0], least / float(STAKE_CAP)
        after = [bankroll := path.item(first)]
        for needed, grown in zip((least / share[first:]).data, growth[first:].data, strict=True):
            if bankroll < ruin:
                break
            after.append(bankroll := bankroll * grown if bankroll >= needed else bankroll)
        path[first:] = bankroll
        path[first : first + len(after)] = after
    every_row: Array = path[np.r_[0, wanted.cumsum()]]
    return every_row
