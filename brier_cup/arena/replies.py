"""Finding the decision in what a model wrote. Its orders are judged later, one by one."""

from dataclasses import dataclass

from brier_cup.forecasts.answers import Malformed, objects_in, prose
from brier_cup.sealed.replies import LONGEST_VALUE as LONGEST_VALUE
from brier_cup.sealed.replies import ORDERS, as_stored, stored_orders

MOST_ORDERS = 20
SHAPES = ORDERS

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
    action, reasoning = as_stored(final["action"]).upper(), prose(final.get("reasoning"))
    if action == "HOLD":
        return Choice(action, [], reasoning)
    if action not in SHAPES:
        raise Malformed("the action is not BET, SELL or HOLD")
    key, _ = SHAPES[action]
    listed = final.get(key)
    if not (isinstance(listed, list) and listed):
        raise Malformed(f'a {action} needs a list of "{key}"')
    return Choice(action, stored_orders(action, listed), reasoning)
