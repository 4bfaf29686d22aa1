"""Closing-line value: does the line go on to move towards an entrant's bets?

`verdict` waits for results, which are noisy. This asks the locked line instead, and trusts it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from brier_cup.maths import kelly
from brier_cup.maths.columns import Array, total
from brier_cup.maths.entry_prices import ASSUMED_TIME, NO_EARLY_PRICE, NO_LINE, OTHER_SOURCE
from brier_cup.maths.markets import MARKET_TYPES
from brier_cup.maths.scoring import Score
from brier_cup.maths.verdict import (
    AHEAD,
    ALPHA,
    BEHIND,
    FEWEST_FOR_A_VERDICT,
    UNDECIDED,
    by_event,
    half_width,
)

ASSUMPTION = (
    "It assumes that the closing line is right, so it cannot credit a forecaster who knows what "
    "the market never learns."
)
FLATTERED = (
    "The earlier price has no true time. A forecast made after it was collected, usually one to "
    "three days before the match, may know later news and is flattered."
)

NOTHING_SCORED, NO_EDGE = "nothing_scored", "no_edge"
REASONS = {
    NOTHING_SCORED: "No forecast has been scored yet.",
    NO_LINE: "The forecasts have no closing line to be judged by.",
    ASSUMED_TIME: "The forecasts have no time of their own, so the price that they met is unknown.",
    NO_EARLY_PRICE: "The forecasts met no price earlier than the closing line.",
    OTHER_SOURCE: "The price that the forecasts met and the closing line have different sources.",
    NO_EDGE: "The forecasts had no edge above 2% at the price that they met.",
}
"""Why there is no value."""
CODES = {reason: code for code, reason in enumerate(("", *REASONS))}
"""How a column holds them."""

TOTAL_LOSS = -1.0
"""The least that a bet can be worth."""
LEAST_SQUARES = 1.5
"""What one and a half total losses add to the squares. With one, `simulation` misses its 5%."""


class Valued(NamedTuple):
    """One forecast's bet at its entry price, or the `reason` why it has none."""

    value: Decimal | None = None
    pick: str | None = None
    odds: Decimal | None = None
    untimed: bool = False
    reason: str = ""


@dataclass(frozen=True, slots=True)
class ClosingValue:
    """The mean value of an entrant's bets. Positive is better."""

    n: int
    """Bets, of which those on one event count once."""
    mean: float | None = None
    low: float | None = None
    high: float | None = None
    verdict: str = UNDECIDED
    deviation: float | None = None
    untimed: int = 0
    """How many bets took a price that has no true time, and may be `FLATTERED`."""
    reason: str = ""
    """If there are no bets, the commonest of `REASONS`."""
    wobble: float = 0.0
    """The mean of `wobbles`: what `low` has to clear."""

    @property
    def why(self) -> str:
        return REASONS.get(self.reason, "")

    @property
    def caveats(self) -> str:
        return " ".join([ASSUMPTION] * bool(self.n) + [FLATTERED] * bool(self.untimed))


def value_of(score: Score) -> Valued:
    """Back the largest edge above 2% at the entry price: its odds × the closing chance − 1.

    Odds of 2.2 on a side that closes at 50% are worth 0.1.
    """
    met, fair = score.entry_price, score.line_probabilities
    if met.obstacle or met.line is None or fair is None:
        return Valued(reason=met.obstacle)
    odds = MARKET_TYPES[score.market].pays(met.line.odds)
    pick, edge = kelly.best_edge(score.probabilities, odds)
    if edge <= kelly.LEAST_EDGE:
        return Valued(reason=NO_EDGE)
    return Valued(odds[pick] * fair[pick] - 1, pick, odds[pick], met.untimed)


def values(chances: Array, odds: Array, closing: Array) -> Array:
    """`value_of` for many rows, each with a column per outcome. NaN where there is no bet."""
    picks, share, price = kelly.shares(chances, odds)
    return np.where(share > 0, price * closing[np.arange(len(picks)), picks] - 1, np.nan)


def closing_value(scores: Sequence[Score]) -> ClosingValue:
    bets = [value_of(score) for score in scores]
    events: dict[str | int, int] = {}
    return summed(
        np.array([np.nan if bet.value is None else float(bet.value) for bet in bets]),
        np.array([events.setdefault(score.event, len(events)) for score in scores], int),
        np.array([bet.untimed for bet in bets], bool),
        np.array([CODES[bet.reason] for bet in bets], int),
    )


def summed(worth: Array, events: Array, untimed: Array, reasons: Array) -> ClosingValue:
    """`conclude`, with what a reader should be told beside it. Each has a row per forecast."""
    found = conclude(worth, events)
    if found.n:
        return replace(found, untimed=int(untimed[reasons == 0].sum()))
    commonest = list(CODES)[np.bincount(reasons).argmax()] if len(reasons) else NOTHING_SCORED
    return ClosingValue(0, reason=commonest)


def conclude(worth: Array, events: Array, alpha: float = ALPHA) -> ClosingValue:
    """The mean of `values` ± `verdict.half_width`. Bets on one event count once, as their mean."""
    placed = np.flatnonzero(~np.isnan(worth))
    bets = worth[placed]
    each, wobbling = by_event(np.array([bets, wobbles(bets)]).T, events[placed]).T
    n = len(each)
    if n < 2:
        return ClosingValue(n, float(each[0]) if n else None)
    mean = total(each) / n
    spread = float(deviation(total((each - mean) ** 2), n))
    return at_level(ClosingValue(n, mean, deviation=spread, wobble=total(wobbling) / n), alpha)


def deviation(squares: Array | float, n: Array | int) -> Array:
    """s, from the sum of squared differences from the mean.

    A line can creep one way for many bets and then collapse once. Until it has, the sample shows
    no spread, so the squares count as `LEAST_SQUARES` at least.
    """
    return np.asarray(np.sqrt(np.maximum(squares, LEAST_SQUARES) / (n - 1)))


def wobbles(worth: Array) -> Array:
    """v² / (2 + v): the part of each value that a move the other way would not take back.

    From a fair 40% to 50% is worth 0.25, and back again only −0.2. So prices that merely wobble
    around the truth pay 0.025 a bet to anyone, and that is the mean of this for the two.
    """
    return np.asarray(worth**2 / (2 + worth))


def bounds(mean: Array | float, width: Array | float, wobble: Array | float) -> tuple[Array, Array]:
    """The range, which reaches down to zero while wobbling prices could explain the lead."""
    low = np.maximum(mean - width, TOTAL_LOSS)
    return np.where(low > wobble, low, np.minimum(low, 0)), np.asarray(mean + width)


def at_level(found: ClosingValue, alpha: float) -> ClosingValue:
    """With the range and verdict that this α gives."""
    if found.mean is None or found.deviation is None:
        return found
    width = half_width(found.deviation, found.n, alpha)
    low, high = map(float, bounds(found.mean, width, found.wobble))
    verdict = UNDECIDED
    if found.n >= FEWEST_FOR_A_VERDICT and (low > 0 or high < 0):
        verdict = AHEAD if low > 0 else BEHIND
    return replace(found, low=low, high=high, verdict=verdict)


def official(found: ClosingValue, entrants: int) -> ClosingValue:
    """What readers are shown: the entrants share the 5%, as in `verdict.official`."""
    return at_level(found, ALPHA / max(entrants, 1))
