"""The four requests that we make. Each returns JSON or raises `ServiceError`."""

from collections.abc import Callable, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from django.conf import settings

from brier_cup.core.http import Gone, ServiceError, fetch

DEADLINE_SECONDS = 30
PAGE_SIZE, CONTROLS = 100, 3


class NotFound(ServiceError):
    pass


def _call(
    url: str,
    endpoint: str,
    params: dict[str, str] | None = None,
    body: Any = None,
    *,
    lookup: bool = False,
) -> Any:
    reply = fetch(url, deadline=DEADLINE_SECONDS, params=params, json=body)
    if lookup and reply.status == 404:
        raise NotFound("HTTP 404")
    reply.raise_unless_ok(endpoint)
    return reply.json(parse_float=Decimal)


def page(
    cursor: str = "", limit: int = PAGE_SIZE, ending: tuple[datetime, datetime] | None = None
) -> tuple[list[Any], str]:
    """Open markets, busiest first, and the next cursor. Only the last page has none."""
    # `order=volume` would sort text, and a parameter named `cursor` would be ignored.
    params = {"closed": "false", "order": "volumeNum", "ascending": "false", "limit": str(limit)}
    if ending:
        params["end_date_min"], params["end_date_max"] = (f"{at:%FT%TZ}" for at in ending)
    if cursor:
        params["after_cursor"] = cursor
    body = _call(
        f"{settings.POLYMARKET_GAMMA_URL}/markets/keyset", "Polymarket's list of markets", params
    )
    if not isinstance(body, dict) or not isinstance(body.get("markets"), list):
        raise ServiceError("the reply is not a page of markets")
    following = body.get("next_cursor") or ""
    if not isinstance(following, str) or not following.isprintable():
        raise ServiceError("the reply's cursor is not text")
    return body["markets"], following


def _look_up(base: str, endpoint: str, field: str, value: str) -> Any:
    """`NotFound` is about this market. It is `Gone` if the busiest open ones are missing too."""

    def ask(value: str) -> Any:
        return _call(f"{base}/markets/{quote(value, safe='')}", endpoint, lookup=True)

    try:
        return ask(value)
    except NotFound:
        listed = [row.get(field) for row in page(limit=CONTROLS)[0] if isinstance(row, dict)]
        others = [str(each) for each in listed[:CONTROLS] if each and str(each) != value]
        if others and all(_is_missing(ask, each) for each in others):
            raise Gone(endpoint, "HTTP 404 even for markets that are listed as open") from None
        raise


def _is_missing(ask: Callable[[str], Any], value: str) -> bool:
    try:
        ask(value)
    except NotFound:
        return True
    return False


def market(external_id: str) -> Any:
    """By path, because a filter on the id hides a market once it has closed."""
    return _look_up(settings.POLYMARKET_GAMMA_URL, "one Polymarket market", "id", external_id)


def clob_market(condition_id: str) -> Any:
    endpoint = "a market's winner on Polymarket"
    return _look_up(settings.POLYMARKET_CLOB_URL, endpoint, "conditionId", condition_id)


def books(tokens: Sequence[str]) -> list[Any]:
    """In any order, and without the tokens that have no book."""
    asked = [{"token_id": token} for token in tokens]
    body = _call(f"{settings.POLYMARKET_CLOB_URL}/books", "Polymarket's order books", body=asked)
    if not isinstance(body, list):
        raise ServiceError("the reply is not a list of books")
    return body
