"""The feed: what each agent decided, and the weeks in which a model failed to."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import NamedTuple

from django.db.models import Max
from django.db.models.functions import Coalesce

from brier_cup.arena.models import Agent, Decision, Round, Trade
from brier_cup.core.tables import in_batches
from brier_cup.forecasts.models import ModelCall
from brier_cup.leaderboard.arena import accounts, books
from brier_cup.leaderboard.rows import Row


class _Turn(NamedTuple):
    week: date
    at: datetime
    agent: int
    decision: int | None
    call: int | None


class Feed:
    """Decisions and failures, newest first. Slice it for rows, or hand it to a paginator.

    A row has `id` (None for a failure), `cohort`, `week`, `at`, `accounts.who`, `status` (done,
    pending or failed), `action` (BET, SELL, HOLD, or None for a failure), `reasoning`, `orders`
    (dicts of text, as the model gave them), `refusals` (`order`, `reason`), `error`, `call` (the
    last attempt's id; None for a reference agent), `cost_usd` (that call's) and `fills`: `kind`
    (buy or sell), `position`, `market`, `question`, `side`, `shares`, `amount` (paid or received,
    after the fee), `price` (the mean, before the fee), `fee` and `partial`.
    """

    def __init__(self, *, cohort: int | None = None, entrant: str | None = None) -> None:
        self._chosen = accounts.agents(cohort=cohort, entrant=entrant)
        # Calls are read first: one that answered meanwhile then has its decision, not a failure.
        answers = Decision.objects.exclude(call=None).values("call")
        calls = books.decision_calls().exclude(pk__in=answers)
        tried = {
            books.errand_ids(errand): (call, at)
            for errand, call, at in calls.values_list("errand").annotate(
                Max("id"), Max("recorded_at")
            )
        }
        self._made = Decision.objects.filter(agent__in=self._chosen)
        decided = self._made.filter(agent__in={agent for agent, _ in tried})
        failed = tried.keys() - set(decided.values_list("agent", "round"))
        agents = set(self._chosen.values_list("pk", flat=True))
        weeks = dict(Round.objects.values_list("pk", "week"))
        self._failed: list[_Turn] = []
        for agent, round_id in failed:
            if agent in agents and round_id in weeks:
                call, at = tried[agent, round_id]
                self._failed.append(_Turn(weeks[round_id], at, agent, None, call))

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


def recent(limit: int = 20, *, cohort: int | None = None, entrant: str | None = None) -> list[Row]:
    """The newest rows of a `Feed`."""
    return Feed(cohort=cohort, entrant=entrant)[:limit]


def _fill(trade: Trade) -> Row:
    market = trade.position.market
    return {
        "kind": trade.kind,
        "position": trade.position_id,
        "market": market.external_id,
        "question": market.question,
        "side": market.outcomes[trade.position.side],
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
            }
        )
    return table
