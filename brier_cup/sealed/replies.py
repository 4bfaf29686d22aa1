"""What a reply could be taken to say.

The site's readers pick one object from a reply, and how they pick changes between versions. Old
records must verify for ever, so this offers every object, drafts included.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

from brier_cup.sealed.reading import Row

Numbers = Mapping[str, str]
"""The numbers in one object, as text."""

MOST_FALSE_STARTS = 1000
LONGEST_VALUE = 300
ORDERS = {
    "BET": ("bets", ("market_id", "side", "amount")),
    "SELL": ("sells", ("position_id", "percentage")),
}

_START = re.compile(r'\{\s*"')
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def objects_in(reply: str) -> list[Row]:
    """At any depth. None at all if the reply is too tangled to search to its end."""
    found: list[Row] = []

    def keep(each: Row) -> Row:
        found.append(each)
        return each

    decoder = json.JSONDecoder(
        object_hook=keep, parse_float=Decimal, parse_int=Decimal, strict=False
    )
    at = false_starts = 0
    while start := _START.search(reply, at):
        try:
            _, at = decoder.raw_decode(reply, start.start())
        except RecursionError:  # the site, with another depth of stack, may have read it
            return []
        except (ValueError, ArithmeticError):
            at, false_starts = start.start() + 1, false_starts + 1
            if false_starts > MOST_FALSE_STARTS:
                return []
    return found


def numbers_in(objects: Iterable[Row]) -> list[Numbers]:
    every = ({k: str(v) for k, v in each.items() if type(v) is Decimal} for each in objects)
    return [each for each in every if each]


def shares(said: Iterable[Numbers], names: Sequence[str]) -> Iterator[list[float]]:
    """Each set of probabilities or weights for these names, scaled to sum to 1."""
    for numbers in said:
        with suppress(KeyError, ArithmeticError):
            weights = [Decimal(numbers[name]) for name in names]
            total = sum(weights)
            if min(weights) >= 0:
                yield [float(each / total) for each in weights]


def choices_in(objects: Iterable[Row]) -> Iterator[tuple[str, list[Row]]]:
    """Each action with its orders, as a decision stores them."""
    for each in objects:
        action = _stored(each.get("action", "")).upper()
        if action == "HOLD":
            yield action, []
        elif action in ORDERS and isinstance(listed := each.get(ORDERS[action][0]), list):
            given = (order if isinstance(order, dict) else {} for order in listed)
            names = ORDERS[action][1]
            yield (
                action,
                [{name: _stored(order.get(name, "")) for name in names} for order in given],
            )


def _stored(value: Any) -> str:
    if isinstance(value, list | dict):
        return "…"
    text = str(value) if isinstance(value, str | Decimal) else json.dumps(value)
    text = _UNSTORABLE.sub("\ufffd", text).strip()
    return text if len(text) <= LONGEST_VALUE else text[:LONGEST_VALUE] + "…"
