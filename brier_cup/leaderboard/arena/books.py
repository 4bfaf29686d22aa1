"""This process's copy of every portfolio, brought up to date whenever it is asked for.

An agent's trades are folded again only when it has a new one, and its holdings valued again only
when a price moves. Nothing is stored, and nothing that moves money reads it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from django.db.models import Max, QuerySet, Sum

from brier_cup.arena import portfolios
from brier_cup.arena.models import Agent, Decision, Trade
from brier_cup.core.arrivals import Arrivals, Keeper
from brier_cup.core.db import id_list
from brier_cup.forecasts.models import ModelCall, Purpose
from brier_cup.markets.models import PolyMarket
from brier_cup.maths.luck import Exposure, exposure
from brier_cup.maths.portfolio import ZERO, Portfolio, Worth


class Tally(NamedTuple):
    pnl: Decimal
    realised: Decimal
    unrealised: Decimal
    bets: int
    open: int
    closed: int
    wins: int
    stale: bool
    briers: list[float]


@dataclass(frozen=True)
class Book:
    """Readers share it, so it is replaced and never changed."""

    portfolio: Portfolio

    @cached_property
    def tally(self) -> Tally:
        whole, holdings = self.portfolio, self.portfolio.holdings.values()
        closed = whole.closed
        return Tally(
            whole.pnl,
            whole.realised,
            whole.unrealised,
            bets=sum(len(each.confidences) for each in holdings),
            open=len(holdings) - len(closed),
            closed=len(closed),
            wins=sum(each.realised > 0 for each in closed),
            stale=whole.stale,
            briers=[score for each in holdings for score in each.stake_briers()],
        )

    @cached_property
    def exposures(self) -> list[Exposure]:
        return [exposure(each) for each in self.portfolio.holdings.values()]


def errand_ids(errand: str) -> tuple[int, int]:
    """The agent and round: the reverse of `Decision.errand`."""
    _, agent, round_id = errand.split(":")
    return int(agent), int(round_id)


def decision_calls() -> QuerySet[ModelCall]:
    # Having no question is what an index can find them by.
    return ModelCall.objects.filter(
        question=None, purpose=Purpose.DECISION, errand__regex=r"^decision:[0-9]+:[0-9]+$"
    )


def failures() -> dict[tuple[int, int], tuple[int, datetime]]:
    """By agent and round, where calls brought no decision: the last call, and its time."""
    # Calls are read first: one that answered meanwhile then has its decision, not a failure.
    calls = decision_calls().exclude(pk__in=Decision.objects.exclude(call=None).values("call"))
    last = calls.values_list("errand").annotate(Max("id"), Max("recorded_at"))
    tried = {errand_ids(errand): (call, at) for errand, call, at in last}
    made = Decision.objects.filter(agent__in=id_list({agent for agent, _ in tried}))
    decided = set(made.values_list("agent", "round"))
    return {turn: call for turn, call in tried.items() if turn not in decided}


def _costs() -> dict[int, Decimal]:
    costs: dict[int, Decimal] = {}
    paid = decision_calls().filter(cost__isnull=False)
    for errand, total in paid.values_list("errand").annotate(total=Sum("cost")):
        agent, _ = errand_ids(errand)
        costs[agent] = costs.get(agent, ZERO) + total
    return costs


class _Books:
    def __init__(self) -> None:
        self._agents, self._trades = Arrivals(Agent, "id"), Arrivals(Trade, "position__agent")
        self._calls = Arrivals(ModelCall, "id")
        self.books: dict[int, Book] = {}
        self.costs = _costs()
        self._worths: dict[int, Worth | None] = {}
        """Of each market that was held and has not resolved."""
        self._fold(Agent.objects.all())

    def catch_up(self) -> tuple[Mapping[int, Book], Mapping[int, Decimal]]:
        if changed := self._agents.subjects() | self._trades.subjects():
            self._fold(Agent.objects.filter(pk__in=changed))
        calls = self._calls.subjects()
        if calls and decision_calls().filter(pk__range=(min(calls), max(calls))).exists():
            self.costs = _costs()
        self._revalue()
        return self.books, self.costs

    def _fold(self, agents: QuerySet[Agent]) -> None:
        loaded = portfolios.load(agents)
        self.books = self.books | {pk: Book(each) for pk, each in loaded.items()}
        for portfolio in loaded.values():
            unresolved = (each for each in portfolio.holdings.values() if each.payout is None)
            self._worths |= dict.fromkeys(each.market for each in unresolved)

    def _revalue(self) -> None:
        watched = PolyMarket.objects.filter(pk__in=id_list(self._worths))
        rows = watched.values_list("pk", "price", "stale", "resolution__payout")
        worths = {row[0]: Worth(*row[1:]) for row in rows}
        if moved := {pk: each for pk, each in worths.items() if each != self._worths[pk]}:
            self.books = {
                pk: book if (new := book.portfolio.revalued(moved)) is book.portfolio else Book(new)
                for pk, book in self.books.items()
            }
        self._worths = {pk: each for pk, each in worths.items() if each.payout is None}


_keeper = Keeper(_Books)


def current() -> tuple[Mapping[int, Book], Mapping[int, Decimal]]:
    """By agent: its book, and what its decisions cost, from all that had been stored by now."""
    return _keeper.current(_Books.catch_up, mark=lambda found: found)


def warm() -> None:
    """Fold every trade now, so that no reader waits for it."""
    current()
