"""Reading one item of a batch, from JSON whose numbers are all `Decimal`."""

import re
from decimal import Decimal
from typing import Any

from brier_cup.core.errors import Refused
from brier_cup.forecasts.answers import LONGEST_RATIONALE, Stated, stated_in
from brier_cup.maths.probabilities import EVERY_OUTCOME, OUTCOMES

LONGEST_CAUSE = 300


class Rejected(Refused):
    """One item fails, and the rest of its batch goes on."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


def _malformed(cause: str) -> Rejected:
    """The cause may quote the bot, at any length."""
    if len(cause) > LONGEST_CAUSE:
        cause = f"{cause[: LONGEST_CAUSE // 2]}…{cause[-LONGEST_CAUSE // 2 :]}"
    return Rejected("malformed", f"The forecast is malformed: {cause}.")


def question_id(item: Any) -> int:
    if not isinstance(item, dict):
        raise _malformed("it must be an object with `question` and `probabilities`")
    given = item.get("question", item.get("question_id"))
    if not (isinstance(given, Decimal | str) and re.fullmatch(r"[0-9]{1,18}", str(given))):
        raise _malformed("`question` must be a question's `id`, which is a whole number")
    return int(given)


def stated(item: dict[str, Any], market: str) -> Stated:
    if item.get("market") not in (None, market):
        raise _malformed(f"this question's market is {market}")
    rationale = "" if item.get("rationale") is None else item["rationale"]
    try:
        said = stated_in({**_numbers(item, OUTCOMES[market]), "rationale": rationale}, market)
    except ValueError as error:
        raise _malformed(str(error)) from None
    if not isinstance(rationale, str):
        raise _malformed("`rationale` must be text")
    if len(rationale) > LONGEST_RATIONALE:
        raise _malformed(f"`rationale` is over the limit of {LONGEST_RATIONALE:,} characters")
    return said


def _numbers(item: dict[str, Any], outcomes: tuple[str, ...]) -> dict[str, Decimal]:
    """Under `probabilities`, by name or in order, or beside `question`, as a model answers."""
    given = item.get("probabilities", {key: item[key] for key in EVERY_OUTCOME if key in item})
    listed = ", ".join(outcomes)
    if isinstance(given, list) and len(given) == len(outcomes):
        given = dict(zip(outcomes, given, strict=True))
    if not (isinstance(given, dict) and given):
        raise _malformed(f"`probabilities` must give a number for each of {listed}")
    for name, value in given.items():
        if name not in outcomes:
            raise _malformed(f"{name!r} is not among this question's outcomes: {listed}")
        if not isinstance(value, Decimal):
            raise _malformed(f"the probability for {name} is not a JSON number")
    return given
