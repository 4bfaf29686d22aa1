"""Many forecasts at once: a row each, a column per outcome, and zeros where one has fewer."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from math import frexp, fsum, ldexp
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from brier_cup.maths.probabilities import Chances

Array = NDArray[Any]


class Pair(NamedTuple):
    """Two forecasts of one question."""

    ours: Chances
    theirs: Chances
    outcome: str
    event: Hashable


def total(values: Array) -> float:
    """`math.fsum`, so that a published figure depends on neither the order nor the machine.

    Each pass takes off the leading digits, which add without rounding (Rump, Ogita and Oishi).
    After two, next to nothing is left.
    """
    sums, room = [], (len(values) + 2).bit_length()
    if not (largest := np.abs(values).max(initial=0)) < 1e200:
        return float(values.sum())
    for digits in room, 2 * room - 52:
        shift = ldexp(1, frexp(largest)[1] + digits)
        leading = values + shift
        leading -= shift
        sums.append(leading.sum())
        values = values - leading
    return fsum(sums + values[values != 0].tolist())


def padded(rows: Sequence[Sequence[Any]], width: int = 1) -> Array:
    width = max(width, max(map(len, rows), default=0))
    filled = [[*row, *[0] * (width - len(row))] for row in rows]
    return np.array(filled, dtype=float).reshape(-1, width)


def errors(chances: Array, outcomes: Array) -> Array:
    """p − hit."""
    missed: Array = chances - (np.arange(chances.shape[1]) == outcomes[:, None])
    return missed


def briers(chances: Array, outcomes: Array) -> Array:
    """`scoring.brier` of each row. What each addition rounds off is put back, as `fsum` does."""
    summed, lost = np.zeros((2, len(chances)))
    for square in errors(chances, outcomes).T ** 2:
        larger, smaller = np.maximum(summed, square), np.minimum(summed, square)
        summed = larger + smaller
        lost += smaller - (summed - larger)
    return np.asarray(summed + lost)


@dataclass(frozen=True)
class Pairs:
    ours: Array
    theirs: Array
    outcomes: Array
    """The column that happened."""
    events: Array
    """Integers. Rows that share one are one observation."""

    @classmethod
    def of(cls, pairs: Iterable[Pair]) -> Self:
        listed = list(pairs)
        events: dict[Hashable, int] = {}
        return cls(
            padded([list(each.ours.values()) for each in listed]),
            padded([[each.theirs[name] for name in each.ours] for each in listed]),
            np.array([list(each.ours).index(each.outcome) for each in listed], dtype=int),
            np.array([events.setdefault(each.event, len(events)) for each in listed], dtype=int),
        )
