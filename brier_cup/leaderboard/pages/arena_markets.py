from collections.abc import Iterator
from datetime import datetime
from functools import partial
from math import ceil, floor

from django.http import HttpRequest, HttpResponse

from brier_cup.core.tables import in_batches
from brier_cup.leaderboard.arena import decisions, history, markets
from brier_cup.leaderboard.arena.accounts import check_choice
from brier_cup.leaderboard.charts import Chart, Point, Series, line_chart, time_ticks
from brier_cup.leaderboard.pages.arena import (
    RANGE_NAMES,
    RECENT,
    feed_tables,
    positions_table,
    show,
)
from brier_cup.leaderboard.pages.page import Table, page, paged, reads
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.templatetags.cup import percent
from brier_cup.markets.models import PolyMarket

COLUMNS = [
    *("market", "question", "first_outcome", "second_outcome", "state", "price", "stale"),
    *("volume", "ends_at", "result", "holders"),
]
STATED_COLUMNS = ["week", "at", "entrant", "probability", "price", "brier", "call"]
HELD = {"": None, "true": True, "false": False}
STATES = dict(PolyMarket.State.choices)


@page
@reads("q", "state", "held", "sort", "page")
def market_list(request: HttpRequest) -> HttpResponse:
    q, state, held, sort = (request.GET.get(name, "") for name in ("q", "state", "held", "sort"))
    check_choice("held", held, HELD)
    found = markets.search(q, state=state, held=HELD[held], sort=sort or "volume")
    listed = paged(request, found)
    context = {
        "page": listed,
        "markets": [{**row, "state_name": STATES[row["state"]]} for row in markets.rows(listed)],
        "chosen": {"q": q, "state": state, "held": held, "sort": sort},
        "filtered": q or state or held,
        "states": STATES,
    }

    def flat(ids: list[int]) -> Iterator[Row]:
        for row in markets.rows(found.filter(pk__in=ids)):
            yield {**row, "first_outcome": row["outcomes"][0], "second_outcome": row["outcomes"][1]}

    table = COLUMNS, in_batches(found.values_list("pk", flat=True), flat)
    return show(request, "markets", context, {"markets": table})


def _chart(row: Row, start: datetime | None) -> Chart | None:
    """The price, and each model's stated probability, each standing until the next."""
    if not row["history"]:
        return None
    # Only changes are stored, so the last price holds until it was last seen.
    first = row["history"][0]["at"]
    first, last = max(first, start or first), row["priced_at"] or row["history"][-1]["at"]
    last = max([first, last, *(each["at"] for each in row["stated"])])

    def steps(changes: list[Row], measure: str) -> list[Point]:
        levels = {max(each["at"], first).timestamp(): each[measure] for each in changes}
        return list((levels | {last.timestamp(): changes[-1][measure]}).items())

    stated: dict[str, list[Row]] = {}
    for each in row["stated"]:
        stated.setdefault(each["entrant"], []).append(each)
    series = [Series(own[0]["name"], steps(own, "probability")) for own in stated.values()]
    series.append(Series("The price", steps(row["history"], "price"), market=bool(stated)))
    levels = [10 * level for each in series for _, level in each.points]
    tenths = max(ceil(min(levels)) - 1, 0) / 10, min(floor(max(levels)) + 1, 10) / 10
    beside = ", and the probability that each model last stated" if stated else ""
    return line_chart(
        f"The midpoint of {row['outcomes'][0]}{beside}. Times are UTC",
        series,
        x_ticks=time_ticks([first, last]),
        show=percent,
        y_range=tenths if start else (0, 1),
        stepped=True,
    )


@page
@reads("range", "page")
def market(request: HttpRequest, external_id: str) -> HttpResponse:
    span = request.GET.get("range") or "all"
    row, feed = markets.market(external_id, span), decisions.Feed(market=external_id)
    latest = {each["entrant"]: each for each in row["stated"]}.values()
    context = {
        "market": {**row, "state_name": STATES[row["state"]]},
        "page": paged(request, row["positions"]),
        "chart": _chart(row, history.start_of(span)),
        "range": span,
        "ranges": RANGE_NAMES,
        "stated": sorted(latest, key=lambda each: -each["probability"]),
        "decisions": feed[:RECENT],
    }
    tables: dict[str, Table] = {
        "prices": (["at", "price"], partial(markets.prices, external_id, span)),
        "positions": positions_table(row["positions"]),
        "probabilities": (STATED_COLUMNS, row["stated"]),
    }
    return show(request, "market", context, tables | feed_tables(feed))
