"""Who may use a bot's routes, how often, and with what body."""

from decimal import Decimal
from typing import Any

from rest_framework.exceptions import ParseError, Throttled
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle
from rest_framework.views import APIView

from brier_cup.bots import limits
from brier_cup.bots.models import Bot
from brier_cup.leaderboard.api.authentication import BotToken
from brier_cup.leaderboard.api.base import View
from brier_cup.leaderboard.api.parsing import SmallJson, TooLarge


class IsBot(BasePermission):
    def has_permission(self, request: Request, view: APIView) -> bool:
        return isinstance(request.auth, Bot)


def bot_of(request: Request) -> Bot:
    assert isinstance(request.auth, Bot)
    return request.auth


class PerBot(BaseThrottle):
    def allow_request(self, request: Request, view: APIView) -> bool:
        if wait := limits.admit(bot_of(request)):
            raise Throttled(wait, f"A bot may make {limits.REQUESTS_PER_MINUTE} requests a minute.")
        return True


def _number(text: str) -> Decimal:
    """Whatever its size, a bad number fails its own item and not the batch."""
    try:
        return Decimal(text)
    except ArithmeticError:
        return Decimal("NaN")


class BatchJson(SmallJson):
    largest = limits.LARGEST_BODY
    decoding = {"parse_float": _number, "parse_int": Decimal, "parse_constant": Decimal}

    def as_object(self, parsed: Any) -> dict[str, Any]:
        if isinstance(parsed, list):
            return {"forecasts": parsed}
        if isinstance(parsed, dict) and parsed.keys() & {"question", "question_id"}:
            return {"forecasts": [parsed], **parsed}
        return parsed if isinstance(parsed, dict) else {}


def batch_of(request: Request) -> list[Any]:
    if "Transfer-Encoding" in request.headers and request.stream is None:
        raise ParseError("The body needs a Content-Length: a chunked one is not read.")
    items = request.data.get("forecasts") if isinstance(request.data, dict) else None
    if not isinstance(items, list):
        raise ParseError('The body must be a list of forecasts, or {"forecasts": [...]}.')
    if len(items) > limits.LARGEST_BATCH:
        raise TooLarge(f"The batch is over the limit of {limits.LARGEST_BATCH} forecasts.")
    return items


class BotView(View):
    authentication_classes = (BotToken,)
    permission_classes = (IsBot,)
    throttle_classes = (PerBot,)
    parser_classes = (BatchJson,)
