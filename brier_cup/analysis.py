"""The Cup's statistics for notebooks: lists or arrays in, small dataclasses out, and no Django.

`probabilities` has a row for each question, such as (home, draw, away), or one number for a
yes-or-no question. An outcome is the column that happened, from 0. Beside one number it is 1
for yes and 0 for no, so `p` means `[1 - p, p]`. Outcomes that look reversed get a warning.
"""

import warnings
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from math import fsum, inf, sqrt
from typing import Any

import numpy as np

from brier_cup.maths import blend as blending
from brier_cup.maths import calibration, closing, scoring, verdict
from brier_cup.maths.columns import Pair, padded
from brier_cup.maths.probabilities import SUM_TOLERANCE
from brier_cup.maths.verdict import ALPHA, Comparison, matches_needed

__all__ = [
    "ReversedOutcomes",
    "Scores",
    "blend",
    "closing_value",
    "compare",
    "matches_needed",
    "reliability",
    "scores",
]

Column = Iterable[Any]
Forecast = tuple[dict[str, float], str]

FAR_WORSE, FEWEST_TO_WARN, STANDARD_ERRORS = 1.05, 10, 3


class ReversedOutcomes(UserWarning):
    """The outcomes seem to count the columns from the other end."""


@dataclass(frozen=True, slots=True)
class Scores:
    """One value for each question. Lower is better."""

    brier: tuple[float, ...]
    log_score: tuple[float, ...]
    rps: tuple[float, ...]


def scores(probabilities: Column, outcomes: Column) -> Scores:
    """Brier, log score and ranked probability score, which takes the columns as ranked."""
    forecasts = _forecasts("probabilities", probabilities, _listed("outcomes", outcomes))
    _warn_if_reversed(probabilities=forecasts)
    return Scores(
        tuple(scoring.brier(*each) for each in forecasts),
        tuple(scoring.log_score(*each) for each in forecasts),
        tuple(
            scoring.ranked_error([p - (name == outcome) for name, p in chances.items()])
            for chances, outcome in forecasts
        ),
    )


def compare(
    probabilities: Column,
    rival: Column,
    outcomes: Column,
    events: Column | None = None,
    *,
    alpha: float = ALPHA,
) -> Comparison:
    """The Brier gap to `rival`, and its verdict. Rows with one label in `events` count once."""
    return verdict.compare(_pairs(probabilities, rival, outcomes, events), _checked(alpha))


def closing_value(
    probabilities: Column,
    entry_odds: Column,
    closing_odds: Column,
    events: Column | None = None,
    *,
    alpha: float = ALPHA,
) -> closing.ClosingValue:
    """The early read: back each row's largest edge above 2%, and value it at the closing line.

    All three have a column for each outcome. Odds are decimal, with their margin left in.
    """
    rows = _listed("probabilities", probabilities)
    said = [[*_chances(f"probabilities[{n}]", row).values()] for n, row in enumerate(rows)]
    if not all(isinstance(row, Iterable) for row in rows):
        raise ValueError("probabilities needs a column for each outcome, in the order of the odds")
    entry, last = _odds("entry_odds", entry_odds, said), _odds("closing_odds", closing_odds, said)
    fair = [[1 / each / fsum(1 / other for other in row) for each in row] for row in last]
    worth = closing.values(padded(said), padded(entry), padded(fair))
    numbers: dict[Hashable, int] = {}
    labels = _labels(events, len(said), "probabilities")
    grouped = np.array([numbers.setdefault(label, len(numbers)) for label in labels], int)
    found = closing.conclude(worth, grouped, _checked(alpha))
    return found if found.n else replace(found, reason=closing.NO_EDGE)


def reliability(probabilities: Column, outcomes: Column) -> calibration.Reliability:
    """The CORP reliability diagram, with miscalibration, discrimination and uncertainty."""
    forecasts = _forecasts("probabilities", probabilities, _listed("outcomes", outcomes))
    _warn_if_reversed(probabilities=forecasts)
    return calibration.corp(forecasts)


def blend(
    probabilities: Column,
    rival: Column,
    outcomes: Column,
    events: Column | None = None,
    *,
    lag: int = 0,
    alpha: float = ALPHA,
) -> blending.Blend:
    """Blend with `rival`, fitting each row's weight on the rows above it, so sort them by time.

    The `lag` rows just above are not used: set it to cover questions that were open at once.
    """
    if not isinstance(lag, int) or lag < 0:
        raise ValueError(f"lag is {lag!r}, not a whole number from 0 up")
    pairs = _pairs(probabilities, rival, outcomes, events)
    return blending.fit(pairs, [max(row - lag, 0) for row in range(len(pairs))], _checked(alpha))


def _checked(alpha: float) -> float:
    if not isinstance(alpha, float) or not 0 < alpha < 1:
        raise ValueError(f"alpha is {alpha!r}, not between 0 and 1")
    return alpha


def _listed(
    name: str, values: Column, length: int | None = None, of: str = "outcomes"
) -> list[Any]:
    # Iterating over a DataFrame would give its column names.
    values = values.to_numpy() if hasattr(values, "to_numpy") else values
    try:
        if isinstance(values, str | bytes | dict | set):
            raise TypeError
        rows = list(values)
    except TypeError:
        raise ValueError(f"{name} must be a list or an array") from None
    if length is not None and len(rows) != length:
        raise ValueError(f"{name} has {len(rows)} rows, but {of} has {length}")
    return rows


def _numbers(place: str, row: Any) -> list[float]:
    stated = _listed(place, row) if isinstance(row, Iterable) else [row]
    try:
        return [float(each) for each in stated]
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{place} holds something that is not a number") from None


def _odds(name: str, odds: Column, said: list[list[float]]) -> list[list[float]]:
    rows = _listed(name, odds, len(said), "probabilities")
    found = [_numbers(f"{name}[{index}]", row) for index, row in enumerate(rows)]
    for index, (row, chances) in enumerate(zip(found, said, strict=True)):
        if len(row) != len(chances) or not all(1 < each < inf for each in row):
            raise ValueError(f"{name}[{index}] is {row}, not {len(chances)} decimal odds above 1")
    return found


def _chances(place: str, row: Any) -> dict[str, float]:
    single, values = not isinstance(row, Iterable), _numbers(place, row)
    for value in values:
        if not 0 <= value <= 1:
            raise ValueError(f"{place} holds {value}, not a probability from 0 to 1")
    if single:
        values = [1 - values[0], values[0]]
    if len(values) < 2:
        raise ValueError(f"{place} needs at least two outcomes")
    total = fsum(values)
    if round(abs(total - 1), 6) > float(SUM_TOLERANCE):
        raise ValueError(f"{place} sums to {total:g}, not within {SUM_TOLERANCE} of 1")
    return {str(column): value / total for column, value in enumerate(values)}


def _forecasts(name: str, probabilities: Column, outcomes: list[Any]) -> list[Forecast]:
    forecasts = []
    for index, row in enumerate(_listed(name, probabilities, len(outcomes))):
        chances, outcome = _chances(f"{name}[{index}]", row), outcomes[index]
        if isinstance(outcome, Iterable) or _missing(outcome) or outcome not in range(len(chances)):
            raise ValueError(
                f"outcomes[{index}] is {outcome!r}, not a column from 0 to {len(chances) - 1}"
            )
        forecasts.append((chances, str(int(outcome))))
    return forecasts


def _looks_reversed(forecasts: list[Forecast]) -> bool:
    """Far worse than the coin flip, better than it if reversed, and not by chance."""
    if len(forecasts) < FEWEST_TO_WARN:
        return False
    given = np.array([scoring.brier(*each) for each in forecasts])
    mirrored = np.array([scoring.brier(p, str(len(p) - 1 - int(hit))) for p, hit in forecasts])
    coin_flip = np.mean([1 - 1 / len(p) for p, _ in forecasts])
    gain = given - mirrored
    return bool(
        given.mean() > FAR_WORSE * coin_flip
        and mirrored.mean() < coin_flip
        and gain.mean() > STANDARD_ERRORS * gain.std(ddof=1) / sqrt(len(gain))
    )


def _warn_if_reversed(depth: int = 1, **forecasters: list[Forecast]) -> None:
    """`depth` is how many of this module's calls lie between here and the user's line."""
    if names := [name for name, forecasts in forecasters.items() if _looks_reversed(forecasts)]:
        warnings.warn(
            f"Check the outcomes: {' and '.join(names)} scored far worse than a coin flip, and "
            "would beat it if they were reversed. An outcome is the column that happened, from "
            "0, so [p, 1 - p] takes 0 for yes. One number, p, takes 1 for yes.",
            ReversedOutcomes,
            stacklevel=depth + 2,
        )


def _labels(events: Column | None, length: int, of: str = "outcomes") -> list[Hashable]:
    labels = _listed("events", range(length) if events is None else events, length, of)
    for index, label in enumerate(labels):
        if not isinstance(label, Hashable) or _missing(label):
            raise ValueError(f"events[{index}] is {label!r}, not a label")
    return labels


def _missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas' NA has no truth value
        return True


def _pairs(
    probabilities: Column, rival: Column, outcomes: Column, events: Column | None
) -> list[Pair]:
    outcomes = _listed("outcomes", outcomes)
    ours = _forecasts("probabilities", probabilities, outcomes)
    theirs = _forecasts("rival", rival, outcomes)
    pairs = []
    for index, label in enumerate(_labels(events, len(ours))):
        (mine, outcome), (other, _) = ours[index], theirs[index]
        if len(mine) != len(other):
            raise ValueError(
                f"probabilities[{index}] has {len(mine)} outcomes, but rival has {len(other)}"
            )
        pairs.append(Pair(mine, other, outcome, label))
    _warn_if_reversed(2, probabilities=ours, rival=theirs)
    return pairs
