"""Decimal odds, and the probabilities that they imply."""

from decimal import Decimal

from brier_cup.maths.markets import MARKET_TYPES
from brier_cup.maths.markets import Odds as Odds

# A de-margined or best-price line can dip under 100%. Far outside this it is a broken line.
LOWEST_MARGIN, HIGHEST_MARGIN = Decimal("-0.1"), Decimal("0.5")
LONGEST_ODDS = 100_000


def from_american(price: Decimal) -> Decimal:
    """+150 is 2.5 and -200 is 1.5."""
    if not price.is_finite() or not 100 <= price.copy_abs() <= 100 * LONGEST_ODDS:
        raise ValueError(f"{price} is not an American price")
    return 1 + (price / 100 if price > 0 else -100 / price)


def check_odds(odds: Odds) -> None:
    """Raise `ValueError` unless these could be one line's prices."""
    for outcome, price in odds.items():
        if not (price.is_finite() and 1 < price <= LONGEST_ODDS):
            raise ValueError(f"the odds for {outcome} are {price}; decimal odds are above 1")
    if not LOWEST_MARGIN <= margin(odds) <= HIGHEST_MARGIN:
        raise ValueError(f"the odds imply a total of {1 + margin(odds):.0%}, too far from 100%")


def margin(odds: Odds) -> Decimal:
    """Σ 1/d − 1: what the bookmaker keeps. Odds of 2, 3.2 and 4 carry 0.0625."""
    return sum((1 / price for price in odds.values()), Decimal(-1))


def devig(odds: Odds, market: str) -> dict[str, Decimal]:
    return MARKET_TYPES[market].fair(odds)


def payouts(odds: Odds, market: str) -> Odds:
    return MARKET_TYPES[market].pays(odds)
