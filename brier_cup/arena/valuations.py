"""The points on the agents' charts."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from itertools import groupby
from math import floor, log

from django.db import connection
from django.db.models import Exists, OuterRef

from brier_cup.arena.models import Cohort, Valuation
from brier_cup.core.weeks import start_of
from brier_cup.maths.portfolio import Portfolio
from brier_cup.maths.trading import STEP

ALL_FOR, HOURLY_FOR = timedelta(days=2), timedelta(days=30)
DAILY_FOR, STEPS_PER_E_FOLD = timedelta(days=35), 4
EVERY = timedelta(minutes=10)


def _start(time: datetime, period: timedelta) -> datetime:
    return time - timedelta(seconds=time.timestamp() // 1 % period.total_seconds())


def every_time() -> list[datetime]:
    """When anyone has a point, in order. It hops along the index, where DISTINCT reads it all."""
    table = Valuation._meta.db_table
    with connection.cursor() as cursor:
        cursor.execute(
            f"WITH RECURSIVE hops(at) AS (SELECT min(at) FROM {table} UNION ALL "
            f"SELECT (SELECT min(at) FROM {table} WHERE at > hops.at) FROM hops "
            "WHERE at IS NOT NULL) SELECT at FROM hops WHERE at IS NOT NULL"
        )
        return sorted(
            datetime.fromisoformat(f"{at}Z") if isinstance(at, str) else at
            for (at,) in cursor.fetchall()
        )


def store(portfolios: Mapping[int, Portfolio], now: datetime, *, final: bool = False) -> None:
    """A point for each agent at the ten-minute mark. Only a final one replaces another."""
    mark = _start(now.replace(microsecond=0), EVERY)
    points = [
        Valuation(agent_id=pk, at=mark, value=each.value.quantize(STEP), stale=each.stale)
        for pk, each in sorted(portfolios.items())
    ]
    if final:
        Valuation.objects.bulk_create(
            points,
            update_conflicts=True,
            unique_fields=["agent", "at"],
            update_fields=["value", "stale"],
        )
    else:
        Valuation.objects.bulk_create(points, ignore_conflicts=True)


def thin(now: datetime) -> None:
    """Of old points, keep each agent's first of the hour or the day, and its last of all."""

    def period_of(time: datetime) -> datetime:
        return _start(time, timedelta(days=1) if time < now - HOURLY_FOR else timedelta(hours=1))

    _thin_long_lives(now)
    old = [at for at in every_time() if at < now - ALL_FOR]
    own = Valuation.objects.filter(agent=OuterRef("agent"))
    for start, within in groupby(old, period_of):
        first, *later = within
        if later:
            Valuation.objects.filter(
                Exists(own.filter(at__gte=start, at__lt=OuterRef("at"))),
                Exists(own.filter(at__gt=OuterRef("at"))),
                at__gt=first,
                at__lte=later[-1],
            ).delete()


def _thin_long_lives(now: datetime) -> None:
    """Space a cohort's old points ever wider as it ages.

    One long-dated position can keep a cohort open for years, and a new cohort joins every week.
    With a point a day for each, storage would grow with the square of time.
    """
    old = Valuation.objects.filter(at__lt=now - HOURLY_FOR)
    later = Valuation.objects.filter(agent=OuterRef("agent"), at__gt=OuterRef("at"))
    for cohort in Cohort.objects.filter(week__lt=(now - HOURLY_FOR - DAILY_FOR).date()):
        born = start_of(cohort.week)
        own = old.filter(agent__cohort=cohort, at__gt=born + DAILY_FOR)
        kept: dict[int, datetime] = {}
        for at in own.order_by("at").values_list("at", flat=True).distinct():
            kept.setdefault(floor(STEPS_PER_E_FOLD * log((at - born) / DAILY_FOR)), at)
        own.filter(Exists(later)).exclude(at__in=kept.values()).delete()
