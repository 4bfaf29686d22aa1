"""What counts as a set of probabilities."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from brier_cup.maths import markets
from brier_cup.maths.markets import *  # noqa: F403 (these were released from here)

Probabilities = Mapping[str, Decimal]
Chances = Mapping[str, Decimal | float]
"""Probabilities for the statistics, which need not be exact."""

EVERY_OUTCOME = (*markets.OUTCOMES[markets.REGULATION], *markets.PLACES)

SUM_TOLERANCE = Decimal("0.02")
NEGLIGIBLE = Decimal("1e-30")  # a database cannot sum 1e-20000


def market_of(outcomes: Sequence[str]) -> str:
    """The first market with these outcomes. For a question's own, see `markets.posed_by`."""
    return {each: name for name, each in reversed(markets.OUTCOMES.items())}[tuple(outcomes)]


def normalise(stated: Probabilities, outcomes: Sequence[str]) -> dict[str, Decimal]:
    """Rescale stated probabilities to sum to 1, or raise `ValueError` with the cause."""
    for outcome in outcomes:
        if outcome not in stated:
            raise ValueError(f"no probability for {outcome}")
        if not (stated[outcome].is_finite() and 0 <= stated[outcome] <= 1):
            raise ValueError(f"the probability for {outcome} is {stated[outcome]}, not 0 to 1")
    total = sum((stated[outcome] for outcome in outcomes), Decimal(0))
    if abs(total - 1) > SUM_TOLERANCE:
        raise ValueError(f"the probabilities sum to {total}, not within {SUM_TOLERANCE} of 1")
    return {
        outcome: stated[outcome] / total if stated[outcome] > NEGLIGIBLE else Decimal(0)
        for outcome in outcomes
    }
