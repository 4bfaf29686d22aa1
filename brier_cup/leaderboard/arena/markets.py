"""Polymarket's markets, and who holds what in them."""

from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from math import ceil

from django.db.models import F, QuerySet, Sum
from django.http import Http404

from brier_cup.arena.models import Agent, Position, Round
from brier_cup.core.db import id_list
from brier_cup.leaderboard.arena import accounts
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import BadParameter
from brier_cup.markets.models import PolyMarket

SORTS = {
    "volume": F("volume").desc(),
    "ends": F("ends_at").asc(nulls_last=True),
    "price": F("price").desc(nulls_last=True),
}
LONGEST_SEARCH = 200
MOST_PRICES = 400
# SQLite sums in floating point, so a closed position may not come to exactly nothing.
DUST = Decimal("0.000005")


def _open_positions() -> QuerySet[Position]:
    return Position.objects.alias(shares=Sum("trades__shares")).filter(shares__gt=DUST)


def search(
    q: str = "", *, state: str = "", held: bool | None = None, sort: str = "volume"
) -> QuerySet[PolyMarket]:
    """Markets in order, to be paged and then passed to `rows`.

    `q` is words that the question must all contain, or an id. `state` is a `PolyMarket.State`,
    `held` whether any agent has an open position, and `sort` one of `SORTS`.
    """
    if "\x00" in q or len(q) > LONGEST_SEARCH:
        raise BadParameter("q", f"must be at most {LONGEST_SEARCH} characters, with no NUL")
    accounts.check_choice("state", state, ["", *PolyMarket.State.values])
    accounts.check_choice("sort", sort, SORTS)
    found = PolyMarket.objects.all()
    for word in q.split():
        found = found.filter(question__icontains=word)
    if q.strip():
        found |= PolyMarket.objects.filter(external_id=q.strip())
    if state:
        found = found.filter(state=state)
    if held is not None:
        owned = Position.objects.filter(pk__in=_open_positions().values("pk")).values("market")
        found = found.filter(pk__in=owned) if held else found.exclude(pk__in=owned)
    return found.select_related("resolution").order_by(SORTS[sort], "pk")


def _row(market: PolyMarket, holders: int) -> Row:
    payout = market.resolution.payout if hasattr(market, "resolution") else None
    results = dict(zip((Decimal(1), Decimal(0)), market.outcomes, strict=True))
    return {
        "market": market.external_id,
        "question": market.question,
        "slug": market.slug,
        "outcomes": market.outcomes,
        "state": market.state,
        "price": accounts.number(market.price),
        "priced_at": market.priced_at,
        "stale": payout is None and (market.stale or market.price is None),
        "volume": market.volume,
        "rank": market.rank,
        "ends_at": market.ends_at,
        "payout": accounts.number(payout),
        "result": None if payout is None else results.get(payout, "50-50"),
        "holders": holders,
    }


def rows(found: Iterable[PolyMarket]) -> list[Row]:
    """For markets from `search`: `market`, `question`, `slug`, `outcomes` (two labels), `state`,
    `price` and `payout` (of the first outcome), `priced_at`, `stale`, `volume`, `rank` (in the top
    100), `ends_at`, `result` (a label or "50-50") and `holders` (a count of open positions).
    """
    found = list(found)
    held = _open_positions().filter(market__in=id_list(each.pk for each in found))
    holders = Counter(market for _, market in held.values_list("pk", "market"))
    return [_row(each, holders[each.pk]) for each in found]


def prices(external_id: str) -> list[Row]:
    """The changes in the first outcome's midpoint that are kept, oldest first: `at`, `price`."""
    stored = _find(external_id).prices.order_by("at").values_list("at", "mid")
    return [{"at": at, "price": float(mid)} for at, mid in stored]


def _find(external_id: str) -> PolyMarket:
    known = PolyMarket.objects.select_related("resolution", "terms")
    if "\x00" in external_id or not (found := known.filter(external_id=external_id).first()):
        raise Http404("There is no such market.")
    return found


def market(external_id: str) -> Row:
    """One of `rows`, and:

    - `rules`: as they read now
    - `wordings`, newest first: `question`, `rules`, `outcomes`, `ends_at`, `read_at`, `current`,
      and `shown`, the weeks in which the models saw that wording
    - `history`: `prices`, thinned to about `MOST_PRICES`
    - `positions`: every `accounts.position_row` in it, open ones first
    """
    found = _find(external_id)
    about = {"external_id": external_id, "question": found.question, "outcomes": found.outcomes}
    owners = Agent.objects.filter(pk__in=found.positions.values("agent"))
    positions = [
        accounts.position_row(account, holding, about)
        for account in accounts.load(owners)
        for holding in account.portfolio.holdings.values()
        if holding.market == found.pk
    ]
    seen = [
        (week, {each["terms"] for each in shown})
        for week, shown in Round.objects.order_by("week").values_list("week", "markets")
    ]
    history = prices(external_id)
    return {
        **_row(found, sum(row["open"] for row in positions)),
        "rules": found.terms.rules if found.terms else "",
        "wordings": [
            {
                "question": each.question,
                "rules": each.rules,
                "outcomes": each.outcomes,
                "ends_at": each.ends_at,
                "read_at": each.recorded_at,
                "current": each.pk == found.terms_id,
                "shown": [week for week, terms in seen if each.pk in terms],
            }
            for each in found.wordings.order_by("-pk")
        ],
        "history": history[: -1 : ceil(len(history) / MOST_PRICES) or 1] + history[-1:],
        "positions": sorted(positions, key=lambda row: (not row["open"], -row["value"], row["id"])),
    }
