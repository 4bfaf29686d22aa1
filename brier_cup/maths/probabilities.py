"""Markets, and what counts as a set of probabilities."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

Probabilities = Mapping[str, Decimal]
Chances = Mapping[str, Decimal | float]
"""Probabilities for the statistics, which need not be exact."""

HOME, DRAW, AWAY = "home", "draw", "away"
REGULATION, ADVANCE = "regulation", "advance"
# Outside football, outcomes go by position, since their labels can be anything.
BINARY, FIRST, SECOND = "binary", "first", "second"
PLACES = (FIRST, SECOND, "third", "fourth", "fifth", "sixth", "seventh", "eighth")
MATCH_MARKETS = {REGULATION: (HOME, DRAW, AWAY), ADVANCE: (HOME, AWAY)}
OUTCOMES: Mapping[str, tuple[str, ...]] = {
    **MATCH_MARKETS,
    BINARY: PLACES[:2],
    **{f"one_of_{count}": PLACES[:count] for count in range(3, len(PLACES) + 1)},
}
EVERY_OUTCOME = (*OUTCOMES[REGULATION], *PLACES)
_MARKETS = {outcomes: market for market, outcomes in OUTCOMES.items()}

SUM_TOLERANCE = Decimal("0.02")
NEGLIGIBLE = Decimal("1e-30")  # a database cannot sum 1e-20000


def market_of(outcomes: Sequence[str]) -> str:
    """The market that a question's outcomes make up."""
    return _MARKETS[tuple(outcomes)]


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


def outcome_of(home_goals: int, away_goals: int) -> str:
    if home_goals == away_goals:
        return DRAW
    return HOME if home_goals > away_goals else AWAY
