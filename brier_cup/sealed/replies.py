"""What a reply could be taken to say.

The site's readers pick one object from a reply, and how they pick changes between versions. Old
records must verify for ever, so this offers every object, drafts included.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal

from brier_cup.sealed.reading import Row
from brier_cup.sealed.text import storable

Numbers = Mapping[str, str]
"""The numbers in one object, as text."""

MOST_FALSE_STARTS = 1000
LONGEST_VALUE = 300
ORDERS = {
    "BET": ("bets", ("market_id", "side", "amount")),
    "SELL": ("sells", ("position_id", "percentage")),
}

_START = re.compile(r'\{\s*"')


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
        action = as_stored(each.get("action", "")).upper()
        if action == "HOLD":
            yield action, []
        elif action in ORDERS and isinstance(listed := each.get(ORDERS[action][0]), list):
            yield action, stored_orders(action, listed)


def stored_orders(action: str, listed: Iterable[object]) -> list[dict[str, str]]:
    """The site stores them through this, so a change here would fail old records."""
    given = (order if isinstance(order, dict) else {} for order in listed)
    return [{name: as_stored(order.get(name, "")) for name in ORDERS[action][1]} for order in given]


def as_stored(value: object) -> str:
    if isinstance(value, list | dict):
        return "…"
    text = storable(str(value) if isinstance(value, str | Decimal) else json.dumps(value)).strip()
    # The mark keeps a number that was cut short from being read as another number.
    return text if len(text) <= LONGEST_VALUE else text[:LONGEST_VALUE] + "…"
