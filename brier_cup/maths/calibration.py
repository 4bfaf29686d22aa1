"""Does what a forecaster calls 70% happen 70% of the time?"""

from collections.abc import Iterable
from dataclasses import dataclass
from math import fsum

import numpy as np

from brier_cup.maths.columns import Array, total
from brier_cup.maths.probabilities import Chances
from brier_cup.maths.scoring import Score

# Probabilities that differ only by rounding, as 1 − 0.7 and 0.3 do, are ties.
TIED_TO_PLACES = 12


@dataclass(frozen=True, slots=True)
class Point:
    """One step of the curve: `count` probabilities from `low` to `high`, with mean `forecast`."""

    low: float
    high: float
    forecast: float
    observed: float
    """The share of them that happened."""
    count: int


@dataclass(frozen=True, slots=True)
class Reliability:
    """Mean Brier = miscalibration − discrimination + uncertainty, over `n` forecasts."""

    n: int
    points: tuple[Point, ...] = ()
    miscalibration: float | None = None
    discrimination: float | None = None
    uncertainty: float | None = None


def reliability(scores: Iterable[Score]) -> Reliability:
    """`corp` for an entrant's scores."""
    return corp((score.probabilities, score.outcome) for score in scores)


def corp(forecasts: Iterable[tuple[Chances, str]]) -> Reliability:
    """The CORP reliability diagram (Dimitriadis, Gneiting and Jordan, 2021).

    One isotonic regression over every outcome's (probability, happened). With S the squared
    error per forecast, on the Brier's scale of 0 to 2:

    - miscalibration = S(stated) − S(fitted). Lower is better, and 0 the best.
    - discrimination = S(base rate) − S(fitted). Higher is better, up to the uncertainty.
    - uncertainty = S(base rate), which is the coin flip's Brier within one market.

    0.8 / 0.2 four times, and right in three, fits 0.75 / 0.25: 0.38 = 0.005 − 0.125 + 0.5.
    """
    listed = list(forecasts)
    said = [float(p) for chances, _ in listed for p in chances.values()]
    happened = [name == outcome for chances, outcome in listed for name in chances]
    return corp_of(np.array(said), np.array(happened), len(listed))


def corp_of(said: Array, happened: Array, n: int) -> Reliability:
    """`corp`, from every probability that `n` forecasts stated, and whether it came true."""
    if not n:
        return Reliability(0)
    levels, level_of, counts = np.unique(
        said.round(TIED_TO_PLACES), return_inverse=True, return_counts=True
    )
    hits = np.bincount(level_of, happened).astype(int)
    points = _pool_adjacent_violators(
        zip(levels.tolist(), hits.tolist(), counts.tolist(), strict=True)
    )
    stated = total(hits * (1 - levels) ** 2 + (counts - hits) * levels**2) / n
    fitted = fsum(each.count * each.observed * (1 - each.observed) for each in points) / n
    uncertainty = 1 - n / len(said)
    return Reliability(
        n, points, max(stated - fitted, 0.0), max(uncertainty - fitted, 0.0), uncertainty
    )


def _pool_adjacent_violators(levels: Iterable[tuple[float, int, int]]) -> tuple[Point, ...]:
    """From (probability, hits, count) in rising order to steps that rise strictly."""
    steps: list[tuple[float, float, float, int, int]] = []
    for p, hits, count in levels:
        low, summed = p, p * count
        while steps and steps[-1][3] * count >= hits * steps[-1][4]:
            low, _, their_sum, their_hits, their_count = steps.pop()
            summed, hits, count = summed + their_sum, hits + their_hits, count + their_count
        steps.append((low, p, summed, hits, count))
    return tuple(
        Point(low, high, summed / count, hits / count, count)
        for low, high, summed, hits, count in steps
    )
