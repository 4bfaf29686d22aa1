"""Order books, and the midpoints that positions are valued at."""

from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal

from django.db import transaction
from django.utils import timezone

from brier_cup.core.http import ServiceError
from brier_cup.core.jobs import Report
from brier_cup.core.tables import T as T
from brier_cup.core.tables import batches
from brier_cup.markets.models import PolyMarket, Price
from brier_cup.markets.polymarket import client, wire
from brier_cup.maths.book import Book

BATCH = 200  # 500 are allowed, but a deep book is 17 kB
NEVER_ALL_MISSING = 20


def _by_token(tokens: Iterable[str]) -> dict[str, Book]:
    found: dict[str, Book] = {}
    for batch in batches(dict.fromkeys(tokens), BATCH):
        found |= (some := wire.books(client.books(batch)))
        if not some and len(batch) >= NEVER_ALL_MISSING:
            raise ServiceError(f"the CLOB has none of {len(batch)} books")
    return found


def books(markets: Iterable[PolyMarket]) -> dict[tuple[int, int], Book]:
    """By market key and side. A missing book is absent, and a CLOB that is down raises."""
    tokens = {(m.pk, side): token for m in markets for side, token in enumerate(m.tokens)}
    found = _by_token(tokens.values())
    return {key: found[token] for key, token in tokens.items() if token in found}


def midpoints(tokens: Iterable[str]) -> dict[str, Decimal]:
    """Of those asked for whose book has both sides. A CLOB that is down raises."""
    found = _by_token(asked := list(tokens))
    mids = {token: found[token].mid for token in asked if token in found}
    return {token: mid.quantize(wire.TICK) for token, mid in mids.items() if mid}


@transaction.atomic
def _record(pk: int, book: Book, now: datetime) -> PolyMarket:
    market = PolyMarket.objects.select_for_update(no_key=True).get(pk=pk)
    if market.priced_at and market.priced_at > now:  # a later look got here first
        return market
    mid = book.mid
    market.stale = mid is None
    # Once a result is plain, nobody bids for the loser. The side that is left still limits it.
    if mid is None and market.price and book.within(market.price) != market.price:
        mid = book.within(market.price)
    if mid is not None:
        mid = mid.quantize(wire.TICK)
        if mid != market.price:
            Price.objects.update_or_create(market=market, at=now, defaults={"mid": mid})
        market.price, market.priced_at = mid, now
    market.save(update_fields=["price", "priced_at", "stale"])
    return market


def reprice(markets: Iterable[PolyMarket], report: Report, at: datetime | None = None) -> None:
    """Store outcome 0's midpoint. Without one, the last good price stands and is marked stale.

    A book with one side moves that price only as far as its best order.
    The instances given are brought up to date too.
    """
    now = at or timezone.now()
    unresolved = [market for market in markets if market.state != PolyMarket.State.RESOLVED]
    for batch in batches(unresolved, BATCH):
        try:
            found = _by_token(token for market in batch for token in market.tokens[:1])
        except ServiceError as error:
            report.fail(f"Polymarket's prices cannot be read: {error}.")
            found = {}
        for market in batch:
            book = found.get(market.tokens[0]) if market.tokens else None
            saved = _record(market.pk, book or Book(), now)
            market.price, market.priced_at, market.stale = saved.price, saved.priced_at, saved.stale
