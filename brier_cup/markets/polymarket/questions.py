"""A market as a question, whoever poses it."""

from decimal import Decimal

from brier_cup.markets.models import PolyMarket
from brier_cup.maths.probabilities import FIRST, SECOND

QUOTED_BY = "Polymarket midpoint"


def event_of(market: PolyMarket) -> str:
    return market.event_id or f"market:{market.external_id}"


def result_of(market: PolyMarket) -> tuple[str, str]:
    """A resolved market's outcome, which is empty if it is void, and the reason for that."""
    outcome = {Decimal(1): FIRST, Decimal(0): SECOND}.get(market.resolution.payout, "")
    return outcome, "" if outcome else "The market resolved 50-50."
