"""The leaderboard across cohorts, one model's record, and the stated probabilities."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from django.db.models import Sum

from brier_cup.arena import survey
from brier_cup.forecasts.models import Entrant, ModelCall, Purpose
from brier_cup.leaderboard import rows
from brier_cup.leaderboard.arena import accounts
from brier_cup.leaderboard.arena.accounts import Account
from brier_cup.leaderboard.bankrolls import luck_row
from brier_cup.leaderboard.rows import Row
from brier_cup.maths.luck import trading_range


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


def _table(everyone: Sequence[Account], excess: Mapping[int, Decimal]) -> list[Row]:
    grouped: dict[Entrant, list[Account]] = {}
    for each in everyone:
        grouped.setdefault(each.agent.entrant, []).append(each)
    return accounts.rank((_row(*each, excess) for each in grouped.items()), "excess_return")


def leaderboard() -> list[Row]:
    """An `ArenaStanding` for each entrant that has been in a cohort, best first.

    `excess_return` sets the order, so a latecomer gains nothing from having missed a bad week.
    """
    everyone = accounts.load(accounts.agents())
    return _table(everyone, accounts.excess_returns(everyone))


def model(slug: str) -> Row:
    """An `ArenaRecord`, with no rank for a roster model that has not been in a cohort yet."""
    entrant = accounts.find_entrant(slug)
    everyone = accounts.load(accounts.agents())
    excess = accounts.excess_returns(everyone)
    own = [each for each in everyone if each.agent.entrant_id == entrant.pk]
    ranked = (row for row in _table(everyone, excess) if row["entrant"] == slug)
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


_stated: tuple[object, list[Row]] = None, []


def stated() -> list[Row]:
    """The stated probabilities, as `rows.standings` by model, with The Market at the midpoint.

    `n` counts questions, and `vs_market["n"]` events, since sibling markets move together.
    """
    global _stated
    record, (known, table) = survey.record(), _stated
    basis = record.board.edition([each.pk for each in record.competitions]), record.supplied_times
    if basis != known:
        table = rows.standings(record, by_lab=False)
        _stated = basis, table
    # One call answers a whole survey, so it belongs to no question.
    calls = ModelCall.objects.filter(question=None, purpose=Purpose.SURVEY, cost__isnull=False)
    costs = dict(calls.values_list("entrant__slug").annotate(total=Sum("cost")))
    return [{**row, "cost_usd": accounts.number(costs.get(row["entrant"]))} for row in table]
