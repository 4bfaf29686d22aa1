"""Finding the forecast in what a model wrote."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeVar

from brier_cup.core.facts import exact
from brier_cup.core.text import storable
from brier_cup.forecasts.thinking import without_thinking
from brier_cup.maths.probabilities import OUTCOMES, normalise

LONGEST_RATIONALE = 4000
MOST_OBJECTS = 500
HEAVIEST_READ = 10**12

Labels = Mapping[str, str] | None
"""By outcome, if a model answers by these and not by the outcomes' own names."""
_T = TypeVar("_T")
_DECODER = json.JSONDecoder(parse_float=Decimal, parse_int=Decimal, strict=False)


class Malformed(ValueError):
    pass


@dataclass(frozen=True)
class Stated:
    probabilities: dict[str, Decimal]
    rationale: str
    market: str
    rescaled_from: float | None = None

    def fields(self) -> dict[str, Any]:
        """As a forecast stores them."""
        return {
            "market": self.market,
            "probabilities": exact(self.probabilities),
            "rationale": self.rationale,
            "rescaled_from": self.rescaled_from,
        }


def sum_if_rescaled(stated: Mapping[str, Decimal], outcomes: Iterable[str]) -> float | None:
    """What valid probabilities summed to, unless that is 1 but for floating point."""
    total = round(float(sum(stated[outcome] for outcome in outcomes)), 6)
    return None if total == 1 else total


def objects_in(content: str) -> list[dict[str, Any]]:
    """Each JSON object outside the model's thinking, last first, whatever surrounds it."""
    text = without_thinking(content)
    starts = [found.start() for found in re.finditer(r'\{\s*"', text)]
    objects: list[dict[str, Any]] = []
    end = 0
    for start in starts[-MOST_OBJECTS:]:
        if start >= end:  # an object inside another is a detail of it, not an answer
            try:
                value, end = _DECODER.raw_decode(text, start)
            except (ValueError, ArithmeticError, RecursionError):
                continue
            objects.append(value)
    return objects[::-1]


def prose(value: object, longest: int = LONGEST_RATIONALE) -> str:
    return storable(value.strip())[:longest] if isinstance(value, str) else ""


def _scaled(weights: dict[str, Decimal], outcomes: tuple[str, ...]) -> dict[str, Decimal]:
    for outcome in outcomes:
        if outcome not in weights:
            raise ValueError(f"no weight for {outcome}")
        if not 0 <= weights[outcome] <= HEAVIEST_READ:
            weight = weights[outcome]
            raise ValueError(f"the weight for {outcome} is {weight}, not 0 to {HEAVIEST_READ}")
    if not (total := sum(weights[outcome] for outcome in outcomes)):
        raise ValueError("every weight is 0")
    return {outcome: weights[outcome] / total for outcome in outcomes}


def _by_label(answer: Mapping[str, Any], labels: Iterable[str]) -> dict[str, Decimal]:
    """The numbers that it gives these, in any letter case, beside or under `probabilities`."""
    given, known = answer.get("probabilities"), {label.casefold(): label for label in labels}
    return {
        known[key]: p
        for name, p in (given if isinstance(given, dict) else answer).items()
        if (key := name.strip().casefold()) in known and isinstance(p, Decimal)
    }


def stated_in(
    answer: Mapping[str, Any], market: str, labels: Labels = None, weights: bool = False
) -> Stated:
    """Raises `ValueError` unless it is a forecast for this market."""
    names = tuple(labels.values()) if labels else OUTCOMES[market]
    numbers = {key: value for key, value in answer.items() if isinstance(value, Decimal)}
    if labels:
        numbers = _by_label(answer, names)
    if weights:
        numbers = _scaled(numbers, names)
    chances = dict(zip(OUTCOMES[market], normalise(numbers, names).values(), strict=True))
    return Stated(chances, prose(answer.get("rationale")), market, sum_if_rescaled(numbers, names))


def last_valid(content: str, read: Callable[[dict[str, Any]], _T]) -> _T:
    """What `read` makes of the last object for which it raises no `ValueError`."""
    causes = []
    for candidate in objects_in(content):
        try:
            return read(candidate)
        except ValueError as error:
            causes.append(str(error)[:200])
    raise Malformed(causes[0] if causes else "the reply holds no JSON object")


def read_forecast(
    content: str, market: str, *, weights: bool = False, labels: Labels = None
) -> Stated:
    return last_valid(content, lambda answer: stated_in(answer, market, labels, weights))
