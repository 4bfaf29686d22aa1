"""Old prices are not facts, and only draw a chart, so most are dropped."""

from datetime import datetime, timedelta
from itertools import pairwise

from django.db.models import F, QuerySet

from brier_cup.core.tables import batches
from brier_cup.markets.models import PolyMarket, Price

ALL_FOR, HOURLY_FOR = timedelta(days=2), timedelta(days=30)
HOUR, DAY, TURN = timedelta(hours=1), timedelta(days=1), timedelta(minutes=10)
BATCH = 500


def surplus(times: list[datetime], now: datetime) -> list[int]:
    """Indexes into one market's times, which are in order.

    It keeps the first of all and the last of each hour or day, which is the price that then holds.
    """

    def shares_period(at: datetime, following: datetime) -> bool:
        period = (DAY if following < now - HOURLY_FOR else HOUR).total_seconds()
        return at.timestamp() // period == following.timestamp() // period

    return [
        index
        for index, (at, following) in enumerate(pairwise(times))
        if index and following < now - ALL_FOR and shares_period(at, following)
    ]


def due(now: datetime) -> QuerySet[PolyMarket]:
    """Each market has one turn a day, so a run does little and need remember nothing."""
    turns = DAY // TURN
    turn = int(now.timestamp() // TURN.total_seconds()) % turns
    return PolyMarket.objects.alias(turn=F("pk") % turns).filter(turn=turn)


def thin(markets: QuerySet[PolyMarket], now: datetime) -> None:
    old = Price.objects.filter(market__in=markets, at__lt=now - ALL_FOR).order_by("market", "at")
    by_market: dict[int, list[tuple[int, datetime]]] = {}
    for market, pk, at in old.values_list("market", "pk", "at"):
        by_market.setdefault(market, []).append((pk, at))
    dropped = [
        rows[index][0]
        for rows in by_market.values()
        for index in surplus([at for _, at in rows], now)
    ]
    for batch in batches(dropped, BATCH):
        Price.objects.filter(pk__in=batch).delete()
