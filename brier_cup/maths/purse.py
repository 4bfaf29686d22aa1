"""An entrant's Kelly bankroll, staked through its rows of a sheet."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from math import isnan
from typing import NamedTuple

import numpy as np

from brier_cup.maths import kelly, luck
from brier_cup.maths.columns import Array
from brier_cup.maths.markets import MARKET_TYPES
from brier_cup.maths.rows import Rows
from brier_cup.maths.sheet import Heading


class Staked(NamedTuple):
    """A `kelly.Bet` in floating point, with its money to the cent."""

    pick: str | None
    probability: float | None
    odds: float | None
    edge: float
    stake: float
    pnl: float
    bankroll_after: float
    result: str
    reason: str


def cents(amounts: Array) -> Array:
    """The one rounding of a ledger's money. A half, such as 1,050.005, goes as from decimals."""
    amounts = np.nan_to_num(amounts)
    rounded = amounts.round(2)
    halves = abs(amounts * 100 % 1 - 0.5) < 1e-4
    rounded[halves] = [round(each, 2) for each in amounts[halves].round(7).tolist()]
    return rounded


@dataclass(frozen=True)
class Purse:
    """An entrant's bankroll through its scores."""

    rows: Rows
    headings: Mapping[int, Heading] = field(default_factory=dict)

    @cached_property
    def won(self) -> Array:
        hit: Array = self.rows["pick"] == self.rows["outcome"]
        return hit

    @cached_property
    def path(self) -> Array:
        """Before each row, and then after the last."""
        return kelly.bankrolls(self.rows["share"], self.rows["odds"], self.won)

    @cached_property
    def stakes(self) -> Array:
        stakes = self.path[:-1] * self.rows["share"]
        return np.where(stakes >= float(kelly.LEAST_STAKE), stakes, 0)

    def _balances(self, rows: Array) -> Array:
        amounts = self.path[rows]
        vast = amounts > 1e8
        amounts[vast] = [self.before(row) for row in rows[vast].tolist()]
        return cents(amounts)

    def totals(self) -> dict[str, float]:
        """What its `bets` add up to."""
        placed = self.stakes > 0
        return {
            "bets": int(placed.sum()),
            "wins": int((placed & self.won).sum()),
            "bankroll": float(self._balances(np.array([-1]))[0]),
            "staked": round(float(cents(self.stakes).sum()), 2),
        }

    def bets(self, numbers: Sequence[int]) -> Iterator[tuple[Heading, str, str, Staked]]:
        """For these of its rows: the question, the market, the outcome and the bet."""
        chosen, kinds = np.array(numbers), list(MARKET_TYPES.values())
        rows, stakes = self.rows.only(chosen), self.stakes[chosen]
        odds, said = rows["odds"], rows["said"][np.arange(len(rows)), rows["pick"]]
        pnls = np.where(self.won[chosen], stakes * (odds - 1), -stakes)
        money = cents(stakes), cents(pnls) + 0.0, self._balances(chosen + 1)
        stored = (rows[name] for name in ("question", "market", "outcome", "pick", "share"))
        columns = *stored, said, odds, (said * odds - 1).round(12), *money
        for question, market, outcome, pick, share, chance, price, edge, stake, pnl, after in zip(
            *(each.tolist() for each in columns), strict=True
        ):
            match, kind = self.headings[question], kinds[market]
            if stake:
                result = "win" if pick == outcome else "loss"
                bet = Staked(
                    kind.outcomes[pick], chance, price, edge, stake, pnl, after, result, ""
                )
            else:
                reason = kelly.TOO_SMALL if share else kelly.NO_EDGE
                if isnan(price):
                    reason = kelly.NO_LINE if isnan(match.margin) else kelly.NO_PRICE
                reason = reason if kind.on_match else kelly.NOT_A_MATCH
                bet = Staked(None, None, None, edge, 0.0, 0.0, after, "no bet", reason)
            yield match, kind.name, kind.outcomes[outcome], bet

    def before(self, row: int) -> Decimal:
        """Rounded to the digits that floating point has right, so that 1,050.005 stays that."""
        return Decimal(f"{self.path[row]:.15g}")

    def luck(self) -> luck.Luck:
        placed = self.stakes > 0
        bets = self.rows.only(placed)
        chances = bets["line"][np.arange(len(bets)), bets["pick"]]
        staked = bets["share"], bets["odds"], self.won[placed]
        return luck.range_of(chances, *staked, float(self.path[-1]))
