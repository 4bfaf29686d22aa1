"""Does a model know anything that the price does not?"""

from bisect import bisect_right
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from math import fsum
from statistics import fmean

from brier_cup.maths.probabilities import MATCH_MARKETS
from brier_cup.maths.scoring import Score, brier
from brier_cup.maths.verdict import ALPHA, Comparison, Pair, compare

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
    ends = [question.kickoff + RESULT_KNOWN_AFTER for question, _ in priced]
    known = [bisect_right(ends, min(each.locks_at, each.kickoff)) for each, _ in priced]
    return fit([pair for _, pair in priced], known, alpha)


def fit(pairs: Sequence[Pair], known: Sequence[int], alpha: float = ALPHA) -> Blend:
    """Score w × model + (1 − w) × market, a linear pool (Bates and Granger, 1969).

    Pair i takes the w with the least Brier on the first `known[i]` pairs, less any about its own
    event: Σ (p − q)(hit − q) / Σ (p − q)² for model p and market q, held within 0 to 1, and 0
    with nothing to go on. A blend that is `ahead` shows that the model adds to the price.
    If the model said 0.8 and the market 0.4 of five things, and three happened, w is 0.5.
    """
    gains, spreads = [0.0], [0.0]
    events: dict[Hashable, list[tuple[int, float, float]]] = {}
    weights, blended = [], []
    for index, (pair, count) in enumerate(zip(pairs, known, strict=True)):
        own = events.setdefault(pair.event, [(-1, 0.0, 0.0)])
        _, own_gain, own_spread = own[bisect_right(own, count - 1, key=lambda each: each[0]) - 1]
        weight = _weight(gains[count] - own_gain, spreads[count] - own_spread)

        market = {name: float(q) for name, q in pair.theirs.items()}
        lean = {name: float(pair.ours[name]) - q for name, q in market.items()}
        mixed = {name: q + weight * lean[name] for name, q in market.items()}
        weights.append(weight)
        blended.append(Pair(mixed, market, pair.outcome, pair.event))

        gain = fsum(lean[name] * ((name == pair.outcome) - q) for name, q in market.items())
        spread = fsum(each**2 for each in lean.values())
        gains.append(gains[-1] + gain)
        spreads.append(spreads[-1] + spread)
        own.append((index, own[-1][1] + gain, own[-1][2] + spread))

    versus = compare(blended, alpha)
    if not blended:
        return Blend(0, None, None, versus)
    mean = fmean(brier(each.ours, each.outcome) for each in blended)
    return Blend(len(blended), weights[-1], mean, versus, tuple(weights))


def _weight(gain: float, spread: float) -> float:
    return min(1.0, max(0.0, gain / spread)) if spread > LEAST_DISAGREEMENT else 0.0
