"""Closing-line value: does the line go on to move towards an entrant's bets?

`verdict` waits for results, which are noisy. This asks the locked line instead, and trusts it.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from math import sqrt
from typing import NamedTuple

import numpy as np

from brier_cup.maths import kelly
from brier_cup.maths.columns import Array, total
from brier_cup.maths.markets import MARKET_TYPES
from brier_cup.maths.record import QuestionRecord, Quote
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

NOTHING_SCORED, NO_LINE, ASSUMED_TIME = "nothing_scored", "no_line", "assumed_time"
NO_EARLY_PRICE, OTHER_SOURCE, NO_EDGE = "no_early_price", "other_source", "no_edge"
REASONS = {
    NOTHING_SCORED: "None of its forecasts has been scored yet.",
    NO_LINE: "Its forecasts have no closing line to be judged by.",
    ASSUMED_TIME: "Its forecasts have no time of their own, so the price that they met is unknown.",
    NO_EARLY_PRICE: "Its forecasts met no price earlier than the closing line.",
    OTHER_SOURCE: "The price that its forecasts met and the closing line have different sources.",
    NO_EDGE: "Its forecasts had no edge above 2% at the price that they met.",
}
"""Why there is no value."""
CODES = {reason: code for code, reason in enumerate(("", *REASONS))}
"""How a column holds them."""

TOTAL_LOSS = -1.0
"""The least that a bet can be worth."""

_FOOTBALL_DATA = re.compile(r", (closing|earlier price) \(football-data\.co\.uk [^()]*\)$")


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

    @property
    def why(self) -> str:
        return REASONS.get(self.reason, "")


def is_untimed(line: Quote) -> bool:
    found = _FOOTBALL_DATA.search(line.source)
    return found is not None and found[1] != "closing"


def _bookmaker(line: Quote) -> str:
    """football-data's sources also name their columns, such as PS and PSC for Pinnacle."""
    return _FOOTBALL_DATA.sub(" (football-data.co.uk)", line.source).casefold()


def obstacle(question: QuestionRecord, market: str, entry: Quote | None, last: Quote | None) -> str:
    """Why a bet at `entry` cannot be judged by the locked line, if it cannot."""
    if not (entry and last and last.prices(market)) or question.price_is_earlier():
        return NO_LINE
    if entry.id == last.id or not entry.prices(market):
        return NO_EARLY_PRICE
    return "" if _bookmaker(entry) == _bookmaker(last) else OTHER_SOURCE


def value_of(score: Score) -> Valued:
    """Back the largest edge above 2% at the entry price: its odds × the closing chance − 1.

    The entry price is the line that stood when the forecast was made, or else the first after.
    Odds of 2.2 on a side that closes at 50% are worth 0.1.
    """
    question, fair = score.question, score.line_probabilities
    entry = next((each for each in question.entries if each.id == score.forecast_id), None)
    if entry is None:
        return Valued(reason=NO_LINE)
    if entry.id in question.assumed_times():
        return Valued(reason=ASSUMED_TIME)
    line = question.line_at(entry.made_at) or question.opening_line()
    reason = obstacle(question, score.market, line, score.line)
    if reason or line is None or fair is None:
        return Valued(reason=reason)
    odds = MARKET_TYPES[score.market].pays(line.odds)
    pick, edge = kelly.best_edge(score.probabilities, odds)
    if edge <= kelly.LEAST_EDGE:
        return Valued(reason=NO_EDGE)
    return Valued(odds[pick] * fair[pick] - 1, pick, odds[pick], is_untimed(line))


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
    placed = ~np.isnan(worth)
    each = by_event(worth[placed, None], events[placed])[:, 0]
    n = len(each)
    if n < 2:
        return ClosingValue(n, float(each[0]) if n else None)
    mean = total(each) / n
    return at_level(ClosingValue(n, mean, deviation=deviation(total((each - mean) ** 2), n)), alpha)


def deviation(squares: float, n: int) -> float:
    """s, from the sum of squared differences from the mean.

    A line can creep one way for many bets and then collapse once. Until it has, the sample shows
    no spread, so s is at least what a single total loss would make it.
    """
    return sqrt(max(squares, TOTAL_LOSS**2) / (n - 1))


def at_level(found: ClosingValue, alpha: float) -> ClosingValue:
    """With the range and verdict that this α gives."""
    if found.mean is None or found.deviation is None:
        return found
    width = half_width(found.deviation, found.n, alpha)
    low, high = max(found.mean - width, TOTAL_LOSS), found.mean + width
    verdict = UNDECIDED
    if found.n >= FEWEST_FOR_A_VERDICT and (low > 0 or high < 0):
        verdict = AHEAD if low > 0 else BEHIND
    return replace(found, low=low, high=high, verdict=verdict)


def official(found: ClosingValue, entrants: int) -> ClosingValue:
    """What readers are shown: the entrants share the 5%, as in `verdict.official`."""
    return at_level(found, ALPHA / max(entrants, 1))
