"""Finding the decision in what a model wrote. Its orders are judged later, one by one."""

import json
from dataclasses import dataclass
from decimal import Decimal

from brier_cup.core.text import storable
from brier_cup.forecasts.answers import Malformed, objects_in, prose

MOST_ORDERS = 20
LONGEST_VALUE = 300
SHAPES = {
    "BET": ("bets", ("market_id", "side", "amount")),
    "SELL": ("sells", ("position_id", "percentage")),
}

Order = dict[str, str]


@dataclass(frozen=True)
class Choice:
    action: str
    orders: list[Order]
    reasoning: str


def read_choice(content: str) -> Choice:
    """The last object with an action. If that is unsound, no earlier draft is traded instead."""
    final = next((each for each in objects_in(content) if "action" in each), None)
    if final is None:
        raise Malformed("the reply holds no JSON object with an action")
    action, reasoning = _text(final["action"]).upper(), prose(final.get("reasoning"))
    if action == "HOLD":
        return Choice(action, [], reasoning)
    if action not in SHAPES:
        raise Malformed("the action is not BET, SELL or HOLD")
    key, fields = SHAPES[action]
    listed = final.get(key)
    if not (isinstance(listed, list) and listed):
        raise Malformed(f'a {action} needs a list of "{key}"')
    return Choice(action, [_order(each, fields) for each in listed], reasoning)


def _order(given: object, fields: tuple[str, ...]) -> Order:
    values = given if isinstance(given, dict) else {}
    return {name: _text(values.get(name, "")) for name in fields}


def _text(value: object) -> str:
    if isinstance(value, list | dict):
        return "…"
    text = storable(str(value) if isinstance(value, str | Decimal) else json.dumps(value)).strip()
    # The mark keeps a number that was cut short from being read as another number.
    return text if len(text) <= LONGEST_VALUE else text[:LONGEST_VALUE] + "…"
