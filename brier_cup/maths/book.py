"""An order book for one outcome."""

from dataclasses import dataclass
from decimal import Decimal

Level = tuple[Decimal, Decimal]
"""A price strictly between 0 and 1, and the shares offered at it."""


@dataclass(frozen=True, slots=True)
class Book:
    """Each side has its best price first, and may be empty."""

    bids: tuple[Level, ...] = ()
    asks: tuple[Level, ...] = ()

    @property
    def mid(self) -> Decimal | None:
        return (self.bids[0][0] + self.asks[0][0]) / 2 if self.bids and self.asks else None

    def within(self, price: Decimal) -> Decimal:
        """The nearest price that is neither below the best bid nor above the best ask."""
        price = max(price, self.bids[0][0]) if self.bids else price
        return min(price, self.asks[0][0]) if self.asks else price
