"""Does a model know anything that the price does not?"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np

from brier_cup.maths.columns import Array, Pair, Pairs, briers, errors, total
from brier_cup.maths.probabilities import MATCH_MARKETS
from brier_cup.maths.scoring import Score
from brier_cup.maths.verdict import ALPHA, Comparison, conclude, weigh

RESULT_KNOWN_AFTER = timedelta(hours=4)
"""From kickoff: room for a late start, extra time and penalties."""

# Below this the model has only copied the line, and a fit would be of rounding error.
LEAST_DISAGREEMENT = 1e-12


@dataclass(frozen=True, slots=True)
class Blend:
    n: int
    weight: float | None
    """The model's share in the latest match's blend."""
    brier: float | None
    vs_market: Comparison
    weights: tuple[float, ...] = ()
    """The weight that each match was given, in order."""


def walk_forward(scores: Iterable[Score], alpha: float = ALPHA) -> Blend:
    """`fit` each match's weight on those that kicked off four hours or more before its lock.

    Prediction-market questions are left out. One can resolve months after its lock, and the
    record does not say when, so fitting on it could use a result that nobody had yet.
    """
    priced = [
        (score.question, Pair(score.probabilities, theirs, score.outcome, score.event))
        for score in scores
        if (theirs := score.line_probabilities) and score.market in MATCH_MARKETS
    ]
    priced.sort(key=lambda each: each[0].kickoff)
    kickoffs = np.array([question.kickoff.timestamp() for question, _ in priced])
    locks = np.array([question.locks_at.timestamp() for question, _ in priced])
    return fit_all(Pairs.of(pair for _, pair in priced), known_by(kickoffs, locks), alpha)


def known_by(kickoffs: Array, locks: Array) -> Array:
    """For matches in kickoff order, with times in seconds: how many had ended by each lock."""
    ends = kickoffs + RESULT_KNOWN_AFTER.total_seconds()
    return np.searchsorted(ends, np.minimum(locks, kickoffs), side="right")


def fit(pairs: Sequence[Pair], known: Sequence[int], alpha: float = ALPHA) -> Blend:
    """Score w × model + (1 − w) × market, a linear pool (Bates and Granger, 1969).

    Pair i takes the w with the least Brier on the first `known[i]` pairs, less any about its own
    event: Σ (p − q)(hit − q) / Σ (p − q)² for model p and market q, held within 0 to 1, and 0
    with nothing to go on. A blend that is `ahead` shows that the model adds to the price.
    If the model said 0.8 and the market 0.4 of five things, and three happened, w is 0.5.
    """
    return fit_all(Pairs.of(pairs), np.array(known, dtype=int), alpha)


def fit_all(pairs: Pairs, known: Array, alpha: float = ALPHA) -> Blend:
    """`fit`, for pairs that are already in columns."""
    lean = pairs.ours - pairs.theirs
    gains = -(lean * errors(pairs.theirs, pairs.outcomes)).sum(1)
    terms = np.column_stack([gains, (lean**2).sum(1)])
    sums = _sum_of_first(terms, known)
    events, sizes = np.unique(pairs.events, return_counts=True)
    for event in events[sizes > 1]:
        own = np.flatnonzero(pairs.events == event)
        sums[own] -= _sum_of_first(terms[own], np.searchsorted(own, known[own]))
    gain, spread = sums.T
    weights = np.divide(gain, spread, np.zeros(len(gain)), where=spread > LEAST_DISAGREEMENT)
    weights = weights.clip(0, 1) + 0.0  # never -0.0

    blended = replace(pairs, ours=pairs.theirs + weights[:, None] * lean)
    versus, n = conclude(weigh(blended), pairs.events, alpha), len(weights)
    if not n:
        return Blend(0, None, None, versus)
    mean = total(briers(blended.ours, blended.outcomes)) / n
    return Blend(n, float(weights[-1]), mean, versus, tuple(weights.tolist()))


def _sum_of_first(terms: Array, counts: Array) -> Array:
    sums: Array = np.vstack([[0, 0], terms.cumsum(0)])[counts]
    return sums
