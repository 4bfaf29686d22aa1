"""Telling an entrant that only repeats the price from one that has a view of its own."""

from collections.abc import Iterable, Sequence

from brier_cup.maths.scoring import Score

ROUNDING = 0.01
"""A copy in whole percents is this near to its line."""
CLOSE_ROUNDING, ENOUGH_TO_TELL = 0.001, 5
"""An honest forecast can be within a point by chance, so a short record must be nearer."""


def repeats_the_price(distances: Iterable[float], priced: int, scored: int) -> bool:
    """Takes the `distance` of each of its `priced` scores, which must be most of its record.

    One view of its own is enough to clear an entrant: it may follow the line only where it
    knows no better.
    """
    nearest = ROUNDING if priced >= ENOUGH_TO_TELL else CLOSE_ROUNDING
    return 2 * priced > scored and all(each < nearest for each in distances)


def distance(score: Score) -> float:
    """Its largest difference from the last line, or from the line of its time if that is nearer."""
    return min(
        max(abs(float(p) - float(line[name])) for name, p in score.probabilities.items())
        for line in (score.line_probabilities, score.line_then)
        if line
    )


def is_copy(record: Sequence[Score]) -> bool:
    priced = [score for score in record if score.line_probabilities]
    return repeats_the_price(map(distance, priced), len(priced), len(record))
