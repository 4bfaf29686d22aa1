"""The invented markets in Polymarket's wire format, quirks included."""

import json
from datetime import datetime
from hashlib import sha256
from random import Random
from typing import Any

from brier_cup.demo import polymarket_markets as world
from brier_cup.demo.loopback import Json, Request, Response
from brier_cup.demo.polymarket_markets import DAY, Market

PAGE_SIZE = 10
MOST_BOOKS = 500


def true_chance(name: str, now: datetime, opened_at: datetime) -> float:
    """Outcome 0's chance, short of certainty, by id or question. An unknown one is a toss-up."""
    day = world.days(now, opened_at)
    worded = (m for m in world.listed(day, closed=False) if m.wording(opened_at)[0] == name)
    market = Market.by_id(name) or next(worded, None)
    return min(max(market.chance(day), 0.001), 0.999) if market else 0.5


def _token(market: Market, side: int) -> str:
    """As long as a real one, and ending in the market's id and the side."""
    noise = str(int(sha256(f"{market.id}:{side}".encode()).hexdigest(), 16))
    return f"{noise[:68]}{market.id:0>8}{side}"


def _condition(market: Market) -> str:
    return f"0x{sha256(market.id.encode()).hexdigest()[:56]}{market.id:0>8}"


def _find(market_id: str, day: float) -> Market | None:
    market = Market.by_id(market_id.lstrip("0"))
    return market if market and market.starts <= day else None


def _gamma(market: Market, opened_at: datetime, day: float) -> Json:
    question, rules, outcomes = market.wording(opened_at)
    status, rate = market.status(day), world.LANES[market.lane][2]
    closed, tokens = status == "resolved", [_token(market, 0), _token(market, 1)]
    row: Json = {
        "id": market.id,
        "question": question,
        "description": rules,
        "conditionId": _condition(market),
        "slug": f"demo-{market.id}",
        "startDate": f"{opened_at + market.starts * DAY:%Y-%m-%dT%H:%M:%SZ}",
        "endDate": f"{opened_at + market.ends * DAY:%Y-%m-%dT%H:%M:%SZ}",
        "outcomes": json.dumps(outcomes),
        "active": not market.placeholder,
        "closed": closed,
        "enableOrderBook": True,
        "acceptingOrders": not closed,
        "negRisk": market.quirk == world.SIBLINGS,
        "events": [{"id": f"9{market.family[0].id}"}],
        "takerBaseFee": 1000,
        "feesEnabled": bool(rate),
    }
    if rate:
        row["feeSchedule"] = {"exponent": 1, "rate": rate, "takerOnly": True}
    if not market.placeholder:
        # Gamma's figure lags the book.
        price = market.payout if closed else round(market.price(day - world.HOUR), 3)
        row["outcomePrices"] = json.dumps([f"{price:g}", f"{1 - price:g}"])
        row |= {"volume": str(market.volume(day)), "volumeNum": market.volume(day)}
    if market.lane % 4 == 3 and market.quirk != world.SIBLINGS:
        row |= {"version": "v2", "clobTokenIds": None, "positionIds": tokens}
        return row | {"resolutionStatus": "resolved" if closed else "active"}
    row |= {"version": "v1", "clobTokenIds": json.dumps(tokens)}
    if status:
        row |= {"umaResolutionStatus": status, "umaResolutionStatuses": '["proposed"]'}
    return row


def _keyset(query: dict[str, str], opened_at: datetime, day: float) -> Response:
    limit, after = query.get("limit", "20"), query.get("after_cursor", "after-0")[6:]
    if "offset" in query or not all(n.isdecimal() and len(n) < 9 for n in (limit, after)):
        return Response({"error": "invalid offset, limit or cursor"}, 422)
    markets = list(world.listed(day, closed=query.get("closed") == "true"))
    by_volume = query.get("order") in ("volumeNum", "volume24hr")
    markets.sort(
        key=lambda each: each.volume(day) if by_volume else int(each.id),
        reverse=query.get("ascending") == "false",
    )
    start = int(after)
    end = start + min(int(limit), PAGE_SIZE)
    body: Json = {"markets": [_gamma(each, opened_at, day) for each in markets[start:end]]}
    return Response(body | ({"next_cursor": f"after-{end}"} if end < len(markets) else {}))


def _book(token: str, now: datetime, day: float) -> Json | None:
    market = _find(token[-9:-1], day)
    if not market or token not in (_token(market, 0), _token(market, 1)):
        return None
    if not market.has_book(day):
        return None
    thin, rng = market.quirk == world.THIN, Random(f"depth:{market.id}")
    mid, spread, step = round(market.price(day) * 1000), *((10, 15) if thin else (2, 4))
    bids, asks = (
        [
            (price, rng.uniform(30, 90) if thin else rng.uniform(900, 2500) * (n + 1))
            for n in range(3 if thin else 8)
            if 0 < (price := mid + sign * (spread + n * step)) < 1000
        ]
        for sign in (-1, 1)
    )
    if token[-1] == "1":
        bids, asks = ([(1000 - price, size) for price, size in side] for side in (asks, bids))
    levels = {
        name: [{"price": f"{price / 1000:g}", "size": f"{size:.2f}"} for price, size in side[::-1]]
        for name, side in (("bids", bids), ("asks", asks))  # the best price is last
    }
    return {
        "market": _condition(market),
        "asset_id": token,
        "timestamp": str(int(now.timestamp() * 1000)),
        "last_trade_price": f"{1 - mid / 1000:.3f}",  # the same for both outcomes
        **levels,
    }


def _books(asked: Any, now: datetime, day: float) -> Response:
    if not isinstance(asked, list) or len(asked) > MOST_BOOKS:
        return Response({"error": "Invalid payload"}, 400)
    tokens = {str(each.get("token_id")) for each in asked if isinstance(each, dict)}
    return Response([book for token in sorted(tokens) if (book := _book(token, now, day))])


def _clob_market(market: Market, day: float) -> Json:
    closed = market.status(day) == "resolved"
    return {
        "condition_id": _condition(market),
        "closed": closed,
        "is_50_50_outcome": closed and market.payout == 0.5,
        "tokens": [
            {"token_id": _token(market, side), "winner": closed and market.payout == 1 - side}
            for side in (0, 1)
        ],
    }


def respond(request: Request, opened_at: datetime, now: datetime) -> Response:
    day = world.days(now, opened_at)
    match request.path.split("/")[1:]:
        case ["gamma", "markets", "keyset"]:
            return _keyset(request.query, opened_at, day)
        case ["gamma", "markets", market_id] if market := _find(market_id, day):
            return Response(_gamma(market, opened_at, day))
        case ["clob", "books"]:
            return _books(request.json, now, day)
        case ["clob", "markets", condition] if market := _find(condition[-8:], day):
            return Response(_clob_market(market, day))
    return Response({"error": "not found"}, 404)
