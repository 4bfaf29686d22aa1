"""Polymarket's replies as typed values. Nothing here calls a service or the database."""

import json
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, Self

from brier_cup.core.text import storable
from brier_cup.markets.models import PolyMarket
from brier_cup.maths.book import Book, Level

State = PolyMarket.State

PAYOUTS = (Decimal(0), Decimal("0.5"), Decimal(1))
PAYOUT_TOLERANCE = Decimal("0.00001")  # markets from 2023 and earlier are off by a millionth
TICK = Decimal("0.000001")
LARGEST_NUMBER = Decimal(10) ** 15

FINAL = ("resolved", "settled")
PENDING = ("", "requested", "proposed", "disputed", "unconfirmed")
"""The last is ours, for a result that the oracle has and protocol v2 has not."""


class Unreadable(ValueError):
    """The message completes "Market 12 cannot be read: …"."""


class UnknownVersion(Unreadable):
    pass


@dataclass(frozen=True, slots=True)
class Listing:
    """One market as Gamma describes it. What Gamma left out is empty or None."""

    id: str
    condition_id: str
    event_id: str
    slug: str
    question: str
    rules: str
    outcomes: tuple[str, ...]
    tokens: tuple[str, ...]
    ends_at: datetime | None
    volume: float | None
    fee_rate: Decimal
    fee_exponent: Decimal
    closed: bool
    accepting: bool
    status: str
    """How far its resolution has come. Empty until a result is proposed."""
    payout: Decimal | None
    """What a share of outcome 0 pays, once that is final."""
    starts_at: datetime | None = None
    """When its game or event begins, if it has one."""
    closed_at: datetime | None = None

    @property
    def may_have_ended(self) -> bool:
        """A status that is not known may be one more word for final."""
        return self.closed or self.status not in PENDING

    def state(self, now: datetime) -> State:
        """Never RESOLVED, which a market becomes only with its `Resolution`."""
        if self.closed:
            return State.CLOSED
        if self.status in (State.PROPOSED, State.DISPUTED):
            return State(self.status)
        running = self.ends_at is not None and self.ends_at > now
        tradable = running and self.accepting and self.tokens and not self.status
        return State.OPEN if tradable else State.HALTED

    def flipped(self) -> Self:
        payout = None if self.payout is None else 1 - self.payout
        return replace(self, outcomes=self.outcomes[::-1], tokens=self.tokens[::-1], payout=payout)


def _text(value: Any) -> str:
    return storable(value).strip() if isinstance(value, str) else ""


def _name(value: Any, longest: int) -> str:
    """An id, which must be fit for a URL's path and for its column."""
    text = str(value) if type(value) in (str, int) else ""
    return text if len(text) <= longest and re.fullmatch(r"[\w-]+", text, re.ASCII) else ""


def _number(value: Any) -> Decimal | None:
    try:
        number = Decimal(str(value))
        return number if 0 <= number < LARGEST_NUMBER else None
    except ArithmeticError:  # comparing NaN raises too
        return None


def _array(value: Any) -> list[Any]:
    """Most arrays come as JSON inside a string."""
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return []
    return value if isinstance(value, list) else []


def _pair(values: list[str]) -> tuple[str, ...]:
    distinct = {value.casefold() for value in values if value}
    return tuple(values) if len(values) == len(distinct) == 2 else ()


def _time(value: Any) -> datetime | None:
    try:
        time = datetime.fromisoformat(value)
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except (TypeError, ValueError, OverflowError):
        return None


def _start(raw: dict[str, Any]) -> datetime | None:
    """`startDate` is only when it was listed."""
    events = (each.get("startTime") for each in _array(raw.get("events")) if isinstance(each, dict))
    times = map(_time, (raw.get("gameStartTime"), raw.get("eventStartTime"), *events))
    return min(filter(None, times), default=None)


def _fee(raw: dict[str, Any]) -> tuple[Decimal, Decimal]:
    schedule = raw.get("feeSchedule")
    if not schedule or raw.get("feesEnabled") is False:
        return Decimal(0), Decimal(1)
    if isinstance(schedule, dict):
        rate, exponent = _number(schedule.get("rate")), _number(schedule.get("exponent", 1))
        if rate is not None and exponent is not None and rate <= 1 and exponent <= 10:
            return rate.quantize(TICK), exponent.quantize(TICK)
    raise Unreadable("its fee schedule makes no sense")


def _payout(prices: list[Any]) -> Decimal | None:
    numbers = [number for price in prices if (number := _number(price)) is not None]
    if len(numbers) == len(prices) == 2:
        for payout in PAYOUTS:
            if max(abs(numbers[0] - payout), abs(numbers[1] - (1 - payout))) <= PAYOUT_TOLERANCE:
                return payout
    return None


def market_id(raw: Any) -> str:
    return _name(raw.get("id"), 40) if isinstance(raw, dict) else ""


def listing(raw: Any) -> Listing:
    if not market_id(raw):
        raise Unreadable("it has no id")
    # The plural `umaResolutionStatuses` is a history, and often stops short of the result.
    status = _text(raw.get("umaResolutionStatus")).lower()
    match raw.get("version") or "v1":
        case "v1":  # these can carry `positionIds` too
            tokens = raw.get("clobTokenIds")
        case "v2":
            tokens, own = raw.get("positionIds"), _text(raw.get("resolutionStatus")).lower()
            if own not in ("", "inactive", "active"):
                status = own
            elif status in FINAL:
                status = "unconfirmed"
        case _:
            raise UnknownVersion("its protocol version is unknown")
    outcomes = _pair([_text(label) for label in _array(raw.get("outcomes"))])
    if not outcomes:
        raise Unreadable("it does not have two distinct outcomes")
    if not (question := _text(raw.get("question"))):
        raise Unreadable("it has no question")
    closed, (rate, exponent) = raw.get("closed") is True, _fee(raw)
    volume = _number(raw.get("volumeNum", raw.get("volume")))
    return Listing(
        id=market_id(raw),
        condition_id=_name(raw.get("conditionId"), 100),
        event_id=next(map(market_id, _array(raw.get("events"))), "")
        or _name(raw.get("negRiskMarketID"), 100),
        slug=_text(raw.get("slug"))[:300],
        question=question,
        rules=_text(raw.get("description")),
        outcomes=outcomes,
        tokens=_pair([_name(token, 100) for token in _array(tokens)]),
        ends_at=_time(raw.get("endDate")),
        volume=None if volume is None else float(volume),
        fee_rate=rate,
        fee_exponent=exponent,
        closed=closed,
        accepting=all(raw.get(f) is True for f in ("active", "enableOrderBook", "acceptingOrders")),
        status=status,
        payout=_payout(_array(raw.get("outcomePrices"))) if closed and status in FINAL else None,
        starts_at=_start(raw),
        closed_at=_time(raw.get("closedTime")) if closed else None,
    )


def clob_payout(raw: Any, tokens: tuple[str, ...]) -> Decimal | None:
    """What the CLOB says the first of `tokens` pays, if it says so without contradiction."""
    if not isinstance(raw, dict) or raw.get("closed") is not True:
        return None
    won = {
        _name(each.get("token_id"), 100): each.get("winner") is True
        for each in _array(raw.get("tokens"))
        if isinstance(each, dict)
    }
    if not tokens or set(won) != set(tokens):
        return None
    one_winner = sum(won.values()) == 1
    if raw.get("is_50_50_outcome") is True:
        return None if one_winner else Decimal("0.5")
    return Decimal(won[tokens[0]]) if one_winner else None


def _levels(raw: Any) -> list[Level]:
    levels = []
    for each in _array(raw):
        if isinstance(each, dict):
            price, size = _number(each.get("price")), _number(each.get("size"))
            if price and size and TICK <= price <= 1 - TICK:
                levels.append((price, size))
    return sorted(levels)


def books(raw: list[Any]) -> dict[str, Book]:
    """By token. The docs and the service disagree on the order of levels, so trust neither."""
    found = {}
    for each in raw:
        if isinstance(each, dict) and (token := _name(each.get("asset_id"), 100)):
            bids, asks = _levels(each.get("bids"))[::-1], _levels(each.get("asks"))
            # A crossed book would pay whoever bought and sold at once.
            if not (bids and asks and bids[0][0] > asks[0][0]):
                found[token] = Book(tuple(bids), tuple(asks))
    return found
