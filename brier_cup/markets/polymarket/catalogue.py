"""Which markets there are, what they say, and how they resolved."""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime

from django.utils import timezone

from brier_cup.core.db import in_turn
from brier_cup.core.http import Gone, ServiceError
from brier_cup.core.jobs import Report
from brier_cup.markets.models import PolyMarket
from brier_cup.markets.polymarket import client, store, wire
from brier_cup.markets.polymarket.wire import Listing, State

TOP = 100
MOST_PAGES = 20
AT_ONCE, MOST_HUNG = 4, 8


def pages(
    report: Report, ending: tuple[datetime, datetime] | None = None
) -> Iterator[list[Listing]]:
    """Open markets, busiest first and each once, or `ServiceError`. Read `MOST_PAGES` at most.

    Gamma ignores a filter that it does not know, so check whatever `ending` should ensure.
    """
    seen: set[str] = set()
    cursor, followed, unreadable = "", set(), 0
    while True:
        rows, cursor = client.page(cursor, ending=ending)
        new = []
        for row in rows:
            try:
                listing = wire.listing(row)
            except wire.UnknownVersion:
                continue
            except wire.Unreadable as error:
                unreadable += 1
                # If it matters to anyone, `refresh` will fail on it.
                report.progress(f"Market {wire.market_id(row) or '?'} cannot be read: {error}.")
            else:
                new += [] if listing.id in seen else [listing]
                seen.add(listing.id)
        if unreadable > len(seen):
            raise ServiceError("most of it is unreadable")
        yield new
        if not cursor:
            return
        if cursor in followed:
            raise ServiceError("its pages repeat")
        followed.add(cursor)


def _read_top(report: Report, now: datetime) -> list[Listing]:
    """Every market down to the last of the top tradable ones, or `ServiceError`."""
    found: list[Listing] = []
    for number, page in enumerate(pages(report), 1):
        found += page
        tradable = sum(each.state(now) == State.OPEN for each in found)
        if tradable >= TOP:
            break
        if number == MOST_PAGES:
            raise ServiceError(f"{MOST_PAGES} pages hold only {tradable} tradable markets")
    if not tradable:
        raise ServiceError("it holds no tradable market")
    return sorted(found, key=lambda each: -(each.volume or 0))


def sync_top(report: Report, at: datetime | None = None) -> bool:
    """Rank the top tradable markets by volume. If this returns False, the last ranking stands."""
    now = at or timezone.now()
    try:
        listings = _read_top(report, now)
    except ServiceError as error:
        report.fail(f"Polymarket's list of markets cannot be read: {error}.")
        return False

    known = PolyMarket.objects.filter(external_id__in=[each.id for each in listings])
    known_ids = set(known.values_list("external_id", flat=True))
    top: list[int] = []
    for listing in listings:
        wanted = len(top) < TOP and listing.state(now) == State.OPEN
        if wanted or listing.id in known_ids:
            market = store.save(listing, report, now)
            if wanted and market.state == State.OPEN:
                top.append(market.pk)

    with in_turn("polymarket ranks"):
        ranks = {pk: rank for rank, pk in enumerate(top, 1)}
        before = dict(PolyMarket.objects.exclude(rank=None).values_list("pk", "rank"))
        # In order of key, as whoever else locks several markets should.
        for pk in sorted(before.keys() | ranks.keys()):
            if before.get(pk) != ranks.get(pk):
                PolyMarket.objects.filter(pk=pk).update(rank=ranks.get(pk))
        # Unless one is held, nothing will look at its price again.
        PolyMarket.objects.filter(pk__in=before.keys() - ranks.keys()).update(stale=True)
    return True


def _read_one(market: PolyMarket) -> tuple[Listing | None, str]:
    """The market as it stands, and any problem. It runs in a thread, so it makes no query."""
    name = f"Market {market.external_id}"
    try:
        listing = wire.listing(client.market(market.external_id))
    except client.NotFound:
        listing = store.as_withdrawn(market)
    except Gone:
        raise
    except (ServiceError, wire.Unreadable) as error:
        return None, f"{name} cannot be read: {error}."
    if listing.id != market.external_id:
        return None, f"{name} cannot be read: the reply is about another market."
    if not listing.may_have_ended or listing.payout is not None:
        return listing, ""

    unsettled = f"{name} is closed or withdrawn without a result"
    if not listing.closed:
        unsettled = f"{name} has the status {listing.status[:40]!r} but is not closed"
    if not (condition_id := listing.condition_id or market.condition_id):
        return listing, f"{unsettled}, and has no condition id to ask the CLOB about."
    try:
        payout = wire.clob_payout(client.clob_market(condition_id), listing.tokens)
    except ServiceError as error:
        return listing, f"{unsettled}, and the CLOB fails: {error}."
    if payout is None:
        return listing, f"{unsettled}, and the CLOB names no winner."
    return replace(listing, payout=payout), ""


def refresh(
    markets: Iterable[PolyMarket],
    report: Report,
    at: datetime | None = None,
    *,
    resolved_too: bool = False,
) -> dict[int, Listing]:
    """Read each market again, and store its resolution if it has one.

    The instances given are brought up to date too. Returns what was read, by market key.
    """
    pending = [market for market in markets if resolved_too or market.state != State.RESOLVED]
    hung: list[PolyMarket] = []
    gone: list[str] = []
    listings: dict[int, Listing] = {}

    def read(market: PolyMarket) -> tuple[Listing | None, str]:
        if len(hung) >= MOST_HUNG:  # waiting for each of thousands would take hours
            return None, "Polymarket keeps hanging, so the other markets wait for the next run."
        if gone:
            return None, gone[0]
        try:
            started, found = time.monotonic(), _read_one(market)
        except Gone as error:
            gone.append(f"No market can be read: {error}.")
            return None, gone[0]
        if time.monotonic() - started >= client.DEADLINE_SECONDS:
            hung.append(market)
        return found

    with ThreadPoolExecutor(AT_ONCE) as pool:
        for market, (listing, problem) in zip(pending, pool.map(read, pending), strict=True):
            if problem:
                report.fail(problem)
            if listing:
                store.save(listing, report, at or timezone.now(), settle=True)
                market.refresh_from_db()
                listings[market.pk] = listing
    return listings
