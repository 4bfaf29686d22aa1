"""The leaderboard across cohorts, one model's record, and the stated probabilities."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import TypeVar

from django.db.models import Sum

from brier_cup.arena import survey
from brier_cup.core.changes import Reads, depend_on
from brier_cup.forecasts.models import Entrant, ModelCall, Purpose
from brier_cup.leaderboard import rows
from brier_cup.leaderboard.arena import accounts
from brier_cup.leaderboard.arena.accounts import Account
from brier_cup.leaderboard.bankrolls import luck_row
from brier_cup.leaderboard.rows import Row
from brier_cup.maths.luck import trading_range

T = TypeVar("T")


def _kept(work: Callable[[], T]) -> Callable[[], T]:
    """Done again only when what it read has changed, so it must not go by the clock.

    These tables go out beside the Cup's, whose results leave them as they are.
    """
    last: tuple[Reads, T] | None = None

    def current() -> tuple[Reads, T]:
        nonlocal last
        if not ((known := last) and known[0].are_unchanged()):
            with (reads := Reads()).noting():
                known = reads, work()
            last = known  # only now, since its reads are complete once the noting ends
        return known

    return lambda: depend_on(current, mark=lambda known: known[0])[1]


def _row(entrant: Entrant, own: Sequence[Account], excess: Mapping[int, Decimal]) -> Row:
    luck = trading_range(bet for each in own for bet in each.book.exposures)
    compared = (excess[each.agent.pk] for each in own if each.agent.pk in excess)
    return {
        **accounts.who(entrant),
        "cohorts": len(own),
        "excess_return": accounts.mean(compared),
        **accounts.totals(own),
        "luck": luck_row(luck) if luck else None,
    }


@_kept
def _field() -> tuple[list[Row], dict[Entrant, list[Account]], dict[int, Decimal]]:
    """The ranked table, each entrant's accounts, and each agent's excess return."""
    everyone = accounts.load(accounts.agents())
    excess = accounts.excess_returns(everyone)
    grouped: dict[Entrant, list[Account]] = {}
    for each in everyone:
        grouped.setdefault(each.agent.entrant, []).append(each)
    table = accounts.rank((_row(*each, excess) for each in grouped.items()), "excess_return")
    return table, grouped, excess


def leaderboard() -> list[Row]:
    """An `ArenaStanding` for each entrant that has been in a cohort, best first.

    `excess_return` sets the order, so a latecomer gains nothing from having missed a bad week.
    """
    return [dict(row) for row in _field()[0]]


def model(slug: str) -> Row:
    """An `ArenaRecord`, with no rank for a roster model that has not been in a cohort yet."""
    entrant = accounts.find_entrant(slug)
    table, grouped, excess = _field()
    own, ranked = grouped.get(entrant, []), (row for row in table if row["entrant"] == slug)
    markets = accounts.markets_held(entrant.agents.all())
    positions = [
        accounts.position_row(each, holding, markets[holding.market])
        for each in own
        for holding in each.portfolio.holdings.values()
    ]
    return {
        **next(ranked, {"rank": None, **_row(entrant, [], excess)}),
        "agents": [accounts.agent_row(each, excess.get(each.agent.pk), markets) for each in own],
        "positions": sorted(positions, key=lambda row: (not row["open"], -row["id"])),
    }


_surveyed = _kept(lambda: rows.standings(survey.record(), by_lab=False))


def stated() -> list[Row]:
    """The stated probabilities, as `rows.standings` by model, with The Market at the midpoint.

    `n` counts questions, and `vs_market["n"]` events, since sibling markets move together.
    """
    # One call answers a whole survey, so it belongs to no question.
    calls = ModelCall.objects.filter(question=None, purpose=Purpose.SURVEY, cost__isnull=False)
    costs = dict(calls.values_list("entrant__slug").annotate(total=Sum("cost")))
    return [{**row, "cost_usd": accounts.number(costs.get(row["entrant"]))} for row in _surveyed()]
