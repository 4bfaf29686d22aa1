"""Value over time, from the ten-minute valuations."""

from bisect import bisect_left
from datetime import datetime, timedelta
from decimal import Decimal
from math import ceil
from typing import Any

import numpy as np
from django.db.models import (
    Aggregate,
    BigIntegerField,
    F,
    IntegerField,
    OuterRef,
    QuerySet,
    Subquery,
    TextField,
)
from django.db.models.functions import Cast, Round
from django.utils import timezone

from brier_cup.arena.models import Agent, Valuation
from brier_cup.arena.valuations import every_time
from brier_cup.core.changes import depend_on
from brier_cup.leaderboard.arena import accounts
from brier_cup.leaderboard.rows import Row
from brier_cup.maths.columns import Array
from brier_cup.maths.trading import STEP

RANGES = {
    "1h": timedelta(hours=1),
    "1d": timedelta(days=1),
    "1w": timedelta(weeks=1),
    "1m": timedelta(days=30),
    "3m": timedelta(days=90),
    "all": None,
}
MOST_TIMES = 200


def start_of(span: str) -> datetime | None:
    """When one of `RANGES` begins, or None for all time."""
    accounts.check_choice("range", span, RANGES)
    return timezone.now() - length if (length := RANGES[span]) else None


def performance(
    span: str = "all",
    *,
    cohort: int | None = None,
    entrant: str | None = None,
    most: int | None = None,
) -> Row:
    """A `Performance`, at up to about `most` times.

    A finished cohort keeps its last `pnl` in the sum, so neither end of a cohort is a jump.
    """
    start = start_of(span)
    chosen = accounts.agents(cohort=cohort, entrant=entrant)
    everyone = cohort is None and entrant is None
    stored = Valuation.objects.all() if everyone else Valuation.objects.filter(agent__in=chosen)
    if everyone:
        # `Reads` repeats only a plain SELECT, and would otherwise take every commit for a change.
        times = depend_on(every_time, tuple)
    else:
        times = list(stored.order_by("at").values_list("at", flat=True).distinct())
    found: Row = {"range": span, "valued_at": times[-1] if times else None, "series": []}
    if start:
        times = [at for at in times if at >= start]
    if not times:
        return found
    times = _spread(times, most or MOST_TIMES)

    values, stale, begun, agents = _grid(stored, chosen, times)
    starts = np.array([int(Decimal(each.cohort.rules["starting_cash"]) / STEP) for each in agents])
    series = []
    for owner in sorted({each.entrant for each in agents}, key=lambda each: each.slug):
        own = np.array([each.entrant_id == owner.pk for each in agents])
        totals = values[:, own].sum(1)
        pnls = totals - (begun[:, own] * starts[own]).sum(1)
        columns = np.array([pnls, totals, stale[:, own].any(1), begun[:, own].any(1)])
        points = [
            {
                "at": at,
                "pnl": accounts.money(pnl * STEP),
                "value": None if cohort is None else accounts.money(total * STEP),
                "stale": bool(is_stale),
            }
            for at, (pnl, total, is_stale, shown) in zip(times, columns.T.tolist(), strict=True)
            if shown
        ]
        if points:
            series.append({**accounts.who(owner), "points": points})
    return {**found, "series": series}


class _Listed(Aggregate):
    """A group's whole numbers as one text, which is far quicker to read than rows."""

    template = "group_concat(%(expressions)s)"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        template = "string_agg((%(expressions)s)::text, ',')"
        return self.as_sql(compiler, connection, template=template)


def _grid(
    stored: QuerySet[Valuation], chosen: QuerySet[Agent], times: list[datetime]
) -> tuple[Array, Array, Array, list[Agent]]:
    """By time and agent: its value in `STEP`s, whether that is stale, and whether it has begun."""
    # Each agent's last point, and its last before the range, are carried forward.
    latest = Valuation.objects.filter(agent=OuterRef("pk")).order_by("-at").values("pk")
    carried = (
        Valuation.objects.filter(pk__in=chosen.annotate(point=Subquery(each[:1])).values("point"))
        for each in (latest, latest.filter(at__lt=times[0]))
    )
    listed = {
        "agents": _Listed("agent"),
        "steps": _Listed(Cast(Round(F("value") * int(1 / STEP)), BigIntegerField())),
        "stales": _Listed(Cast("stale", IntegerField())),
    }
    groups = sorted(
        group
        for rows in (stored.filter(at__in=times), *carried)
        for group in rows.values_list("at").annotate(**listed)
    )
    agents = sorted(accounts.with_owners(chosen), key=lambda each: each.pk)
    ids = np.array([each.pk for each in agents])

    grid = np.zeros((len(times), 3, len(agents)), np.int64)
    standing, row = np.zeros(grid.shape[1:], np.int64), 0
    for at, *texts in groups:
        if (first := bisect_left(times, at)) > row:
            grid[row:first], row = standing, first
        owners, steps, stales = np.fromstring(",".join(texts), np.int64, sep=",").reshape(3, -1)
        standing[:, ids.searchsorted(owners)] = steps, stales, np.ones_like(steps)
    grid[row:] = standing
    return grid[:, 0], grid[:, 1], grid[:, 2], agents


def _spread(times: list[datetime], most: int) -> list[datetime]:
    """Evenly by the clock, not by count, because old valuations are sparser than new ones."""
    if len(times) <= most:
        return times
    step = (times[-1] - times[0]) / most
    return list({ceil((at - times[0]) / step): at for at in times}.values())
