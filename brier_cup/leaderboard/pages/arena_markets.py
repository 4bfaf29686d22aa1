from collections.abc import Iterator
from functools import partial

from django.http import HttpRequest, HttpResponse

from brier_cup.core.tables import in_batches
from brier_cup.leaderboard.arena import markets
from brier_cup.leaderboard.arena.accounts import check_choice
from brier_cup.leaderboard.charts import Series, line_chart, time_ticks
from brier_cup.leaderboard.pages.arena import POSITION_COLUMNS, show
from brier_cup.leaderboard.pages.page import Table, page, paged, reads
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.templatetags.cup import percent
from brier_cup.markets.models import PolyMarket

COLUMNS = [
    *("market", "question", "first_outcome", "second_outcome", "state", "price", "stale"),
    *("volume", "ends_at", "result", "holders"),
]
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


@page
@reads("page")
def market(request: HttpRequest, external_id: str) -> HttpResponse:
    row = markets.market(external_id)
    prices = [(point["at"], point["price"]) for point in row["history"]]
    # Only changes are stored, so the last price holds until it was last seen.
    if prices and row["priced_at"] and row["priced_at"] > prices[-1][0]:
        prices.append((row["priced_at"], prices[-1][1]))
    context = {
        "market": {**row, "state_name": STATES[row["state"]]},
        "page": paged(request, row["positions"]),
        "chart": line_chart(
            f"The midpoint of {row['outcomes'][0]}. Times are UTC",
            [Series(row["outcomes"][0], [(at.timestamp(), price) for at, price in prices])],
            x_ticks=time_ticks([at for at, _ in prices]),
            show=percent,
            y_range=(0, 1),
            stepped=True,
        ),
    }
    tables: dict[str, Table] = {
        "prices": (["at", "price"], partial(markets.prices, external_id)),
        "positions": (POSITION_COLUMNS, row["positions"]),
    }
    return show(request, "market", context, tables)
