"""Choosing the day's markets, and posing them."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from itertools import islice
from urllib.parse import quote

from django.conf import settings

from brier_cup.core.db import database_now, in_turn
from brier_cup.core.errors import Refused
from brier_cup.core.jobs import Report
from brier_cup.fixtures_app.models import Competition, Lock
from brier_cup.general import posing
from brier_cup.general.daily import OPEN_FOR, SLUG
from brier_cup.general.family import FAMILY
from brier_cup.markets.lines import Price
from brier_cup.markets.models import Line
from brier_cup.markets.polymarket import catalogue, prices, store
from brier_cup.markets.polymarket.questions import QUOTED_BY, event_of
from brier_cup.markets.polymarket.wire import Listing, State

ENDS_WITHIN = timedelta(weeks=1)
LEAST_PRICE, MOST_PRICE = Decimal("0.03"), Decimal("0.97")
CREDIT = "Question, prices and resolution from Polymarket."

Priced = list[tuple[Listing, Decimal]]


def is_posed(competition: Competition, now: datetime) -> bool:
    """Has this day, in UTC, had its questions?"""
    midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
    locks = Lock.objects.filter(question__competition=competition)
    return locks.filter(scheduled_at__gte=midnight + OPEN_FOR).exists()


def _fits(listing: Listing, now: datetime) -> bool:
    """One that starts or ends before the lock would be forecast by those who know how it went."""
    lock, ends = now + OPEN_FOR, listing.ends_at or now
    begins = listing.starts_at or ends
    return listing.state(now) == State.OPEN and lock < begins and lock < ends <= now + ENDS_WITHIN


def _candidates(taken: Collection[str], report: Report, now: datetime) -> Priced:
    """The most traded first."""
    found: Priced = []
    pages = catalogue.pages(report, ending=(now + OPEN_FOR, now + ENDS_WITHIN))
    for page in islice(pages, catalogue.MOST_PAGES):
        fitting = {each.tokens[0]: each for each in page if _fits(each, now)}
        mids = prices.midpoints(token for token, each in fitting.items() if each.id not in taken)
        found += [(fitting[t], mid) for t, mid in mids.items() if LEAST_PRICE <= mid <= MOST_PRICE]
        if len(found) >= settings.POLYMARKET_DAILY_QUESTIONS:
            break
    return sorted(found, key=lambda each: -(each[0].volume or 0))


def _address(slug: str) -> str:
    invented = settings.DEMO_MODE
    return f"https://polymarket.com/market/{quote(slug, safe='')}" if slug and not invented else ""


def _drafts(
    found: Priced, report: Report, now: datetime, at: datetime | None
) -> Iterator[posing.Draft]:
    for listing, mid in found:
        market = store.save(listing, report, now)
        # Gamma's list can be minutes old. The demo asks about markets that have since resolved.
        if market.state != State.OPEN and not at:
            continue
        try:
            yield posing.Draft(
                source=SLUG,
                source_id=listing.id,
                title=listing.question,
                labels=market.outcomes,  # as first seen, which is how it will resolve
                criteria=listing.rules,
                event=event_of(market),
                locks_at=now + OPEN_FOR,
                closes_at=listing.ends_at,
                url=_address(market.slug),
                credit=CREDIT,
                price=Price(
                    [mid if market.tokens[0] == listing.tokens[0] else 1 - mid], QUOTED_BY, at
                ),
                place=f"Market {listing.id} is left out",
            )
        except Refused as refusal:
            report.progress(str(refusal))


def pose(competition: Competition, report: Report, at: datetime | None = None) -> int:
    """Pose the day's questions, once, and count them. Raises `ServiceError`."""
    now = at or database_now()
    if is_posed(competition, now):
        return 0
    taken = set(competition.questions.values_list("origin__source_id", flat=True))
    found = _candidates(taken, report, now)
    drafts = list(islice(_drafts(found, report, now, at), settings.POLYMARKET_DAILY_QUESTIONS))
    # By id, since the order of volume says something about the prices.
    drafts.sort(key=lambda each: each.source_id)
    with in_turn(FAMILY):
        if is_posed(competition, now):
            return 0
        return posing.pose(competition, drafts, Line.Feed.POLYMARKET).added
