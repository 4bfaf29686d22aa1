"""The feed: what each agent decided, and the weeks in which a model failed to."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

from django.db.models import Q
from django.db.models.functions import Coalesce

from brier_cup.arena.models import Agent, Decision, Position, Round, Trade
from brier_cup.core.tables import in_batches
from brier_cup.forecasts.models import ModelCall
from brier_cup.leaderboard.arena import accounts, books, markets
from brier_cup.leaderboard.rows import Row


class _Turn(NamedTuple):
    week: date
    at: datetime
    agent: int
    decision: int | None
    call: int | None


def _narrowed(decision: int | None, position: int | None, market: str | None) -> Q:
    found = Q()
    if decision is not None:
        found &= Q(pk=accounts.existing(Decision, decision))
    if position is not None:
        traded = Trade.objects.filter(position=accounts.existing(Position, position))
        found &= Q(pk__in=traded.values("decision"))
    if market is not None:
        traded = Trade.objects.filter(position__market=markets.find(market))
        found &= Q(pk__in=traded.values("decision"))
    return found


class Feed:
    """Decisions and failures, newest first. Slice it for rows, or hand it to a paginator.

    A row's `call` is the last attempt, or None for a reference agent. `cost_usd` is that call's.
    """

    def __init__(
        self,
        *,
        cohort: int | None = None,
        entrant: str | None = None,
        decision: int | None = None,
        position: int | None = None,
        market: str | None = None,
    ) -> None:
        """`position` and `market` keep the decisions that traded in them."""
        chosen = accounts.agents(cohort=cohort, entrant=entrant)
        narrowed = _narrowed(decision, position, market)
        self._made = Decision.objects.filter(narrowed, agent__in=chosen)
        agents = set(chosen.values_list("pk", flat=True))
        weeks = dict(Round.objects.values_list("pk", "week"))
        self._failed = [
            _Turn(weeks[round_id], at, agent, None, call)
            for (agent, round_id), (call, at) in ({} if narrowed else books.failures()).items()
            if agent in agents and round_id in weeks
        ]

    def _newest(self, count: int | None) -> list[_Turn]:
        made = self._made.annotate(at=Coalesce("supplied_at", "recorded_at")).order_by(
            "-round__week", "-at", "-agent"
        )
        columns = "round__week", "at", "agent", "pk", "call"
        decided = (_Turn(*row) for row in made.values_list(*columns)[:count])
        turns = {(turn.week, turn.agent): turn for turn in (*self._failed, *decided)}
        return sorted(turns.values(), key=lambda turn: turn[:3], reverse=True)[:count]

    def __len__(self) -> int:
        return self._made.count() + len(self._failed)

    def __getitem__(self, part: slice) -> list[Row]:
        from_the_top = (part.start or 0) >= 0 and (part.stop or 0) > 0
        return _rows(self._newest(part.stop if from_the_top else None)[part])

    def __iter__(self) -> Iterator[Row]:
        return in_batches(self._newest(None), _rows)


def recent(
    limit: int = 20, *, cohort: int | None = None, entrant: str | None = None, **about: Any
) -> list[Row]:
    """The newest rows of a `Feed`."""
    return Feed(cohort=cohort, entrant=entrant, **about)[:limit]


def _fill(trade: Trade) -> Row:
    return {
        "kind": trade.kind,
        "position": trade.position_id,
        **accounts.backed(vars(trade.position.market), trade.position.side),
        "shares": accounts.number(abs(trade.shares)),
        "amount": accounts.money(abs(trade.cash)),
        "price": accounts.number(-(trade.cash + trade.fee) / trade.shares),
        "fee": accounts.number(trade.fee),
        "partial": trade.partial,
    }


def _rows(turns: Sequence[_Turn]) -> list[Row]:
    ids = [turn.decision for turn in turns if turn.decision]
    made = Decision.objects.select_related("execution").in_bulk(ids)
    calls = ModelCall.objects.only("error", "cost").in_bulk(
        [turn.call for turn in turns if turn.call]
    )
    agents = Agent.objects.select_related("entrant__lab").in_bulk({turn.agent for turn in turns})
    fills: dict[int | None, list[Row]] = {}
    trades = Trade.objects.filter(decision__in=ids).select_related("position__market")
    for trade in trades.order_by("pk"):
        fills.setdefault(trade.decision_id, []).append(_fill(trade))

    table = []
    for turn in turns:
        decision, call = made.get(turn.decision), calls.get(turn.call)
        execution = getattr(decision, "execution", None)
        table.append(
            {
                "id": turn.decision,
                "cohort": agents[turn.agent].cohort_id,
                "week": turn.week,
                "at": turn.at,
                **accounts.who(agents[turn.agent].entrant),
                "status": "done" if execution else "pending" if decision else "failed",
                "action": decision.action if decision else None,
                "reasoning": decision.reasoning if decision else "",
                "orders": decision.orders if decision else [],
                "fills": fills.get(turn.decision, []),
                "refusals": execution.refusals if execution else [],
                "error": call.error if call and not decision else "",
                "call": turn.call,
                "cost_usd": accounts.number(call.cost) if call else None,
                "agent": turn.agent,
            }
        )
    return table
