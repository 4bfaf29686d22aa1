"""The Cup's statistics for notebooks: lists or arrays in, small dataclasses out, and no Django.

`probabilities` has a row for each question, such as (home, draw, away), or one number for a
yes-or-no question. An outcome is the column that happened, from 0. Beside one number it is 1
for yes and 0 for no.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from math import fsum
from typing import Any

from brier_cup.maths import blend as blending
from brier_cup.maths import calibration, scoring, verdict
from brier_cup.maths.columns import Pair
from brier_cup.maths.probabilities import SUM_TOLERANCE
from brier_cup.maths.verdict import ALPHA, Comparison, matches_needed

__all__ = ["Scores", "blend", "compare", "matches_needed", "reliability", "scores"]

Column = Iterable[Any]
Forecast = tuple[dict[str, float], str]


@dataclass(frozen=True, slots=True)
class Scores:
    """One value for each question. Lower is better."""

    brier: tuple[float, ...]
    log_score: tuple[float, ...]
    rps: tuple[float, ...]


def scores(probabilities: Column, outcomes: Column) -> Scores:
    """Brier, log score and ranked probability score, which takes the columns as ranked."""
    forecasts = _forecasts("probabilities", probabilities, _listed("outcomes", outcomes))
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


def reliability(probabilities: Column, outcomes: Column) -> calibration.Reliability:
    """The CORP reliability diagram, with miscalibration, discrimination and uncertainty."""
    outcomes = _listed("outcomes", outcomes)
    return calibration.corp(_forecasts("probabilities", probabilities, outcomes))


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


def _listed(name: str, values: Column, length: int | None = None) -> list[Any]:
    # Iterating over a DataFrame would give its column names.
    values = values.to_numpy() if hasattr(values, "to_numpy") else values
    try:
        if isinstance(values, str | bytes | dict | set):
            raise TypeError
        rows = list(values)
    except TypeError:
        raise ValueError(f"{name} must be a list or an array") from None
    if length is not None and len(rows) != length:
        raise ValueError(f"{name} has {len(rows)} rows, but outcomes has {length}")
    return rows


def _chances(place: str, row: Any) -> dict[str, float]:
    single = not isinstance(row, Iterable)
    stated = [row] if single else _listed(place, row)
    try:
        values = [float(each) for each in stated]
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{place} holds something that is not a number") from None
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
    labels = range(len(ours)) if events is None else _listed("events", events, len(ours))
    pairs = []
    for index, label in enumerate(labels):
        (mine, outcome), (other, _) = ours[index], theirs[index]
        if len(mine) != len(other):
            raise ValueError(
                f"probabilities[{index}] has {len(mine)} outcomes, but rival has {len(other)}"
            )
        if not isinstance(label, Hashable) or _missing(label):
            raise ValueError(f"events[{index}] is {label!r}, not a label")
        pairs.append(Pair(mine, other, outcome, label))
    return pairs
