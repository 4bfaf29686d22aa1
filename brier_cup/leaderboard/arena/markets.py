"""Polymarket's markets, and who holds what in them."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from math import ceil

from django.db.models import F, QuerySet, Sum
from django.http import Http404

from brier_cup.arena.models import Agent, Position, Round, SurveyQuestion
from brier_cup.core.db import id_list
from brier_cup.fixtures_app.models import Question
from brier_cup.forecasts.models import Entrant, Forecast
from brier_cup.leaderboard.arena import accounts
from brier_cup.leaderboard.arena.history import start_of
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import BadParameter
from brier_cup.markets.models import PolyMarket
from brier_cup.maths.probabilities import BINARY, FIRST
from brier_cup.maths.scoring import score_question
from brier_cup.settlement.loading import load_questions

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
    """A `ListedMarket` for each market from `search`."""
    found = list(found)
    held = _open_positions().filter(market__in=id_list(each.pk for each in found))
    holders = Counter(market for _, market in held.values_list("pk", "market"))
    return [_row(each, holders[each.pk]) for each in found]


def prices(external_id: str, span: str = "all") -> list[Row]:
    """The changes in the first outcome's midpoint that are kept, oldest first: `at`, `price`.

    A range opens with the change that set its first price, which can be older.
    """
    start, found = start_of(span), find(external_id)
    stored = list(found.prices.order_by("at").values_list("at", "mid"))
    if start:
        first = max(bisect_right(stored, start, key=lambda each: each[0]) - 1, 0)
        stored = stored[first:] if found.priced_at and found.priced_at >= start else []
    return [{"at": at, "price": float(mid)} for at, mid in stored]


def _stated(found: PolyMarket) -> list[Row]:
    surveyed = SurveyQuestion.objects.filter(terms__market=found)
    weeks = dict(surveyed.values_list("question", "survey__week"))
    # The records hold no forecast that is still hidden.
    records = load_questions(Question.objects.filter(pk__in=id_list(weeks)))
    made = Forecast.objects.filter(question__in=id_list(weeks))
    calls = dict(made.values_list("pk", "call"))
    entrants = Entrant.objects.filter(pk__in=made.values("entrant")).select_related("lab")
    who = {each.slug: accounts.who(each) for each in entrants}
    table = []
    for question in records.values():
        line = question.locked_line()
        quoted = line and line.probabilities(BINARY)
        briers = {score.forecast_id: score.brier for score in score_question(question)}
        table += [
            {
                **who[entry.entrant],
                "week": weeks[question.id],
                "at": entry.made_at,
                "probability": float(entry.probabilities[FIRST]),
                "price": round(float(quoted[FIRST]), 6) if quoted else None,
                "brier": briers.get(entry.id),
                "call": calls[entry.id],
            }
            for entry in question.standing_entries().values()
        ]
    return sorted(table, key=lambda row: (row["week"], row["entrant"]))


def find(external_id: str) -> PolyMarket:
    known = PolyMarket.objects.select_related("resolution", "terms")
    if "\x00" in external_id or not (found := known.filter(external_id=external_id).first()):
        raise Http404("There is no such market.")
    return found


def market(external_id: str, span: str = "all") -> Row:
    """A `FullMarket`, with the newest wording and the open positions first."""
    found = find(external_id)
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
    history = prices(external_id, span)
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
        "stated": _stated(found),
    }
