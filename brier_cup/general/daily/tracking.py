"""Following each question's market: its price until the lock, and then its resolution."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db.models import QuerySet

from brier_cup.core.db import database_now, in_turn
from brier_cup.core.jobs import Report
from brier_cup.fixtures_app.models import Competition, Lock, Question
from brier_cup.fixtures_app.questions import lock_for_good
from brier_cup.general import resolving
from brier_cup.general.daily import OPEN_FOR, SLUG
from brier_cup.general.family import FAMILY
from brier_cup.markets.lines import Price, reprice
from brier_cup.markets.models import Line, PolyMarket
from brier_cup.markets.polymarket import catalogue, prices
from brier_cup.markets.polymarket.questions import QUOTED_BY, result_of
from brier_cup.markets.polymarket.wire import Listing, State
from brier_cup.settlement.models import Result

QUIET_FOR = timedelta(hours=1)
"""Between two looks at a market that is still trading after its question's lock."""


def competition() -> Competition | None:
    """None until it is first followed. An archive may have the name."""
    named = Competition.objects.filter(slug=SLUG, family=FAMILY)
    return named.exclude(kind=Competition.Kind.ARCHIVE).first()


def undecided(daily: Competition) -> QuerySet[Question]:
    return daily.questions.filter(results=None, held=None).select_related("origin")


def _locked(daily: Competition) -> QuerySet[Question]:
    return undecided(daily).exclude(pk__in=Lock.movable().values("question"))


def _markets(questions: QuerySet[Question]) -> QuerySet[PolyMarket]:
    return PolyMarket.objects.filter(external_id__in=questions.values("origin__source_id"))


def _with(
    questions: QuerySet[Question], markets: Iterable[PolyMarket]
) -> list[tuple[Question, PolyMarket]]:
    by_id = {each.external_id: each for each in markets}
    return [(q, by_id[q.origin.source_id]) for q in questions if q.origin.source_id in by_id]


def _cut_off(listing: Listing, posed_at: datetime, now: datetime) -> datetime | None:
    """When the market stopped being a forecast, if it has. Without a plausible time, now."""
    passed = [t for t in (listing.starts_at, listing.ends_at, listing.closed_at) if t and t <= now]
    if not (passed or listing.closed or listing.status):
        return None
    if listing.starts_at and listing.starts_at <= posed_at:  # told only after it was posed
        return posed_at
    return min((each for each in passed if each > posed_at), default=now)


@in_turn(FAMILY)
def _lock_if_due(question: Question, listing: Listing) -> None:
    now, due = database_now(), question.locks.latest("id").scheduled_at
    if (cut_off := _cut_off(listing, due - OPEN_FOR, now)) or due <= now:
        why = "its market closed or its event began before its lock"
        lock_for_good(question, cut_off or now, if_early=why)


def watch_locks(daily: Competition, report: Report) -> None:
    """A lock is final only once its market has been read, which after downtime may move it back."""
    movable = undecided(daily).filter(pk__in=Lock.movable().values("question"))
    pairs = _with(movable, _markets(movable))
    # The Arena may have stored a resolution first, but not when the market closed.
    listings = catalogue.refresh([market for _, market in pairs], report, resolved_too=True)
    for question, market in pairs:
        if listing := listings.get(market.pk):
            _lock_if_due(question, listing)


def quote(questions: QuerySet[Question], at: datetime | None = None) -> None:
    """Store each midpoint that has moved. Without one, the last stands. Raises `ServiceError`."""
    pairs = _with(questions.select_related("origin"), _markets(questions))
    mids = prices.midpoints(market.tokens[0] for _, market in pairs)
    for question, market in pairs:
        if mid := mids.get(market.tokens[0]):
            reprice(question, Price([mid], QUOTED_BY, at), Line.Feed.POLYMARKET)


def read_awaited(daily: Competition, report: Report, since: datetime) -> None:
    """Those whose questions have locked, but not any that was trading as lately as `since`."""
    quiet = {"state": State.OPEN, "synced_at__gt": since, "ends_at__gt": database_now()}
    catalogue.refresh(_markets(_locked(daily)).exclude(**quiet), report)


def resolved(daily: Competition) -> list[resolving.Resolution]:
    """What Polymarket has said, and the record does not yet. A result would fix a movable lock."""
    waiting = _locked(daily)
    markets = _markets(waiting).exclude(resolution=None).select_related("resolution")
    return [resolving.Resolution(q.pk, *result_of(market)) for q, market in _with(waiting, markets)]


def settle(daily: Competition) -> resolving.Resolved:
    return resolving.resolve(daily, resolved(daily), source=Result.Source.FEED)
