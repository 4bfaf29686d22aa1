"""From an agent's trades to its cash, its holdings and its profit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

STARTING_CASH = Decimal(10_000)
ZERO = Decimal(0)


def for_side(first: Decimal, side: int) -> Decimal:
    """A price or payout of outcome 0, seen from either outcome."""
    return 1 - first if side else first


class Worth(NamedTuple):
    """What is known of a market's outcome 0."""

    price: Decimal | None
    stale: bool
    payout: Decimal | None


class Turnover(NamedTuple):
    """What a position's trades add up to. Dollars are as they reached cash, so after fees."""

    trades: int = 0
    bought: Decimal = ZERO
    """Shares."""
    paid: Decimal = ZERO
    buying_fees: Decimal = ZERO
    sold_for: Decimal = ZERO
    selling_fees: Decimal = ZERO
    paid_out: Decimal | None = None

    def after(self, kind: str, shares: Decimal, cash: Decimal, fee: Decimal) -> "Turnover":
        trades, bought, paid, buying_fees, sold_for, selling_fees, paid_out = self
        if kind == "buy":
            bought, paid, buying_fees = bought + shares, paid - cash, buying_fees + fee
        elif kind == "sell":
            sold_for, selling_fees = sold_for + cash, selling_fees + fee
        else:
            paid_out = cash
        return Turnover(trades + 1, bought, paid, buying_fees, sold_for, selling_fees, paid_out)


@dataclass(slots=True)
class Holding:
    """One position, with its cost averaged over its buys and fees included."""

    id: int
    market: int
    side: int
    shares: Decimal = ZERO
    cost: Decimal = ZERO
    """Of the shares still held."""
    realised: Decimal = ZERO
    confidences: list[float] = field(default_factory=list)
    """One for each buy."""
    price: Decimal | None = None
    """Of this side, at the last good midpoint."""
    stale: bool = False
    payout: Decimal | None = None
    """For a share of this side, once the market has resolved."""
    turnover: Turnover = field(default_factory=Turnover)

    def trade(self, shares: Decimal, cash: Decimal) -> None:
        if shares > 0:
            self.cost -= cash
        else:
            released = self.cost if -shares == self.shares else self.cost * -shares / self.shares
            self.cost -= released
            self.realised += cash - released
        self.shares += shares

    def valued(self, worth: Worth) -> "Holding":
        """A copy, at this worth."""
        price, stale, payout = worth
        return Holding(
            self.id,
            self.market,
            self.side,
            self.shares,
            self.cost,
            self.realised,
            confidences=list(self.confidences),
            price=None if price is None else for_side(price, self.side),
            stale=payout is None and (stale or price is None),
            payout=None if payout is None else for_side(payout, self.side),
            turnover=self.turnover,
        )

    @property
    def value(self) -> Decimal:
        """A market that has never had a midpoint is held at cost, never at 0 or a half."""
        each = self.price if self.payout is None else self.payout
        return self.cost if each is None else self.shares * each

    @property
    def unrealised(self) -> Decimal:
        return self.value - self.cost

    def stake_briers(self) -> list[float]:
        """(confidence − won)² for each bet, once resolved. A 50-50 is neither won nor lost.

        Half of the largest allowed bet scores 0.25, win or lose.
        """
        if self.payout not in (0, 1):
            return []
        return [(confidence - (self.payout == 1)) ** 2 for confidence in self.confidences]


@dataclass(slots=True)
class Portfolio:
    starting_cash: Decimal = STARTING_CASH
    flow: Decimal = ZERO
    holdings: dict[int, Holding] = field(default_factory=dict)
    """By position, closed ones included."""

    def trade(self, holding: Holding, shares: Decimal, cash: Decimal) -> None:
        self.holdings.setdefault(holding.id, holding).trade(shares, cash)
        self.flow += cash

    def revalued(self, worths: Mapping[int, Worth]) -> "Portfolio":
        """A copy with these markets' new worths, or itself if it has held none of them."""
        moved = {
            pk: each.valued(worths[each.market])
            for pk, each in self.holdings.items()
            if each.market in worths
        }
        return Portfolio(self.starting_cash, self.flow, self.holdings | moved) if moved else self

    @property
    def cash(self) -> Decimal:
        return self.starting_cash + self.flow

    @property
    def open(self) -> list[Holding]:
        return [each for each in self.holdings.values() if each.shares]

    @property
    def closed(self) -> list[Holding]:
        return [each for each in self.holdings.values() if not each.shares]

    @property
    def value(self) -> Decimal:
        return self.cash + _total(each.value for each in self.open)

    @property
    def pnl(self) -> Decimal:
        return self.value - self.starting_cash

    @property
    def realised(self) -> Decimal:
        return _total(each.realised for each in self.holdings.values())

    @property
    def unrealised(self) -> Decimal:
        return _total(each.unrealised for each in self.open)

    @property
    def stale(self) -> bool:
        return any(each.stale for each in self.open)


def _total(amounts: Iterable[Decimal]) -> Decimal:
    return sum(amounts, ZERO)
