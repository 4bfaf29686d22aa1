"""Agents with their portfolios and costs, and the figures that any group of them adds up to."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from statistics import fmean

from django.db.models import Model, QuerySet
from django.http import Http404

from brier_cup.arena.models import Agent, Cohort, Decision
from brier_cup.forecasts.models import Entrant
from brier_cup.leaderboard.arena import books
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import BadParameter
from brier_cup.markets.models import PolyMarket
from brier_cup.maths.portfolio import ZERO, Holding, Portfolio


@dataclass
class Account:
    agent: Agent
    book: books.Book
    cost: Decimal | None
    played: bool
    """It has made a decision. A model that only ever failed did not choose to hold cash."""
    failures: int = 0
    """Weeks in which it was asked and made no decision."""

    @property
    def portfolio(self) -> Portfolio:
        return self.book.portfolio

    @property
    def reference(self) -> bool:
        return self.agent.entrant.kind == Entrant.Kind.REFERENCE

    @cached_property
    def gain(self) -> Decimal:
        return self.book.tally.pnl / self.portfolio.starting_cash


def money(amount: Decimal) -> float:
    return float(round(amount, 2)) + 0.0  # never -0.0


def number(value: Decimal | None) -> float | None:
    return None if value is None else float(round(value, 6)) + 0.0


def mean(values: Iterable[Decimal | float]) -> float | None:
    listed = [float(each) for each in values]
    return round(fmean(listed), 8) + 0.0 if listed else None


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise BadParameter(name, f"must be one of {', '.join(filter(None, choices))}")


def existing(model: type[Model], pk: int) -> int:
    if not model._default_manager.filter(pk=pk).exists():
        raise Http404(f"There is no such {model._meta.model_name}.")
    return pk


def agents(*, cohort: int | None = None, entrant: str | None = None) -> QuerySet[Agent]:
    """All agents, or those of one cohort or one entrant, which must exist."""
    found = Agent.objects.all()
    if cohort is not None:
        found = found.filter(cohort=existing(Cohort, cohort))
    return found if entrant is None else found.filter(entrant=find_entrant(entrant))


def find_entrant(slug: str) -> Entrant:
    known = Entrant.objects.filter(archive=None).select_related("lab")
    if "\x00" in slug or not (found := known.filter(slug=slug).first()):
        raise Http404("There is no such model.")
    return found


def who(entrant: Entrant) -> Row:
    return {
        "entrant": entrant.slug,
        "name": entrant.name,
        "lab": entrant.lab.name,
        "reference": entrant.kind == Entrant.Kind.REFERENCE,
        "retired": entrant.kind == Entrant.Kind.MODEL and not entrant.active,
    }


def with_owners(chosen: QuerySet[Agent]) -> list[Agent]:
    """Newest cohort first. They share their cohorts and entrants, which a join would copy."""
    listed = list(chosen.only("cohort", "entrant").order_by("-cohort__week", "pk"))
    cohorts = Cohort.objects.in_bulk({each.cohort_id for each in listed})
    entrants = Entrant.objects.select_related("lab").in_bulk({each.entrant_id for each in listed})
    for each in listed:
        Agent.cohort.field.set_cached_value(each, cohorts[each.cohort_id])
        Agent.entrant.field.set_cached_value(each, entrants[each.entrant_id])
    return listed


def load(chosen: QuerySet[Agent]) -> list[Account]:
    # Agents are read first, so that each has a book even if a cohort starts meanwhile.
    listed = with_owners(chosen)
    held, costs = books.current()
    played = set(Decision.objects.values_list("agent", flat=True).distinct())
    failed = Counter(agent for agent, _ in books.failures())
    return [
        Account(each, held[each.pk], costs.get(each.pk), each.pk in played, failed[each.pk])
        for each in listed
    ]


def mean_return(accounts: Iterable[Account]) -> float | None:
    """Of those that have made a decision."""
    return mean(each.gain for each in accounts if each.played)


def totals(accounts: Sequence[Account]) -> Row:
    """What some agents add up to: most of a `Figures`, and their `mean_return`."""
    tallies = [each.book.tally for each in accounts]
    closed, wins = sum(each.closed for each in tallies), sum(each.wins for each in tallies)
    briers = [score for each in tallies for score in each.briers]
    costs = [each.cost for each in accounts if each.cost is not None]
    return {
        "mean_return": mean_return(accounts),
        "pnl": money(sum((each.pnl for each in tallies), ZERO)),
        "realised": money(sum((each.realised for each in tallies), ZERO)),
        "unrealised": money(sum((each.unrealised for each in tallies), ZERO)),
        "bets": sum(each.bets for each in tallies),
        "open": sum(each.open for each in tallies),
        "closed": closed,
        "wins": wins,
        "win_rate": wins / closed if closed else None,
        "stake_brier": mean(briers),
        "scored_bets": len(briers),
        "cost_usd": number(sum(costs, ZERO)) if costs else None,
        "stale": any(each.stale for each in tallies),
        "decided": sum(each.played for each in accounts),
        "failures": sum(each.failures for each in accounts),
    }


def excess_returns(accounts: Sequence[Account]) -> dict[int, Decimal]:
    """By agent: its return less the mean of its cohort's models. Pass whole cohorts."""
    gains: dict[int, list[Decimal]] = {}
    for each in accounts:
        if each.played and not each.reference:
            gains.setdefault(each.agent.cohort_id, []).append(each.gain)
    par = {cohort: sum(listed, ZERO) / len(listed) for cohort, listed in gains.items()}
    return {
        each.agent.pk: each.gain - par[each.agent.cohort_id]
        for each in accounts
        if each.played and each.agent.cohort_id in par
    }


def rank(rows: Iterable[Row], by: str) -> list[Row]:
    """Best first. Equals share a `rank`, and a reference agent has none.

    Nor has a model that never decided, which has no `excess_return`. It comes last.
    """

    def idle(row: Row) -> bool:
        return row["excess_return"] is None and not row["reference"]

    ordered = sorted(
        rows, key=lambda row: (idle(row), -(row[by] or 0), row["reference"], row["entrant"])
    )
    ranked = [row for row in ordered if not (row["reference"] or idle(row))]
    scores = [row[by] for row in ranked]
    return [
        {"rank": scores.index(row[by]) + 1 if row in ranked else None, **row} for row in ordered
    ]


def markets_held(chosen: QuerySet[Agent]) -> dict[int, Row]:
    held = PolyMarket.objects.filter(pk__in=chosen.values("positions__market"))
    return {
        row["pk"]: dict(row) for row in held.values("pk", "external_id", "question", "outcomes")
    }


def _status(holding: Holding) -> str:
    if holding.shares:
        return "open"
    if holding.turnover.paid_out is None:
        return "sold"
    return "won" if holding.payout == 1 else "lost" if holding.payout == 0 else "split"


def backed(market: Row, side: int) -> Row:
    label = market["outcomes"][side]
    return {"market": market["external_id"], "question": market["question"], "side": label}


def position_row(account: Account, holding: Holding, market: Row) -> Row:
    """A `Position`. A closed one has no shares, cost or value left."""
    made = holding.turnover
    return {
        "id": holding.id,
        "cohort": account.agent.cohort_id,
        **who(account.agent.entrant),
        **backed(market, holding.side),
        "open": bool(holding.shares),
        "shares": number(holding.shares),
        "cost": money(holding.cost),
        "price": number(holding.price if holding.payout is None else holding.payout),
        "value": money(holding.value),
        "realised": money(holding.realised),
        "unrealised": money(holding.unrealised),
        "stale": holding.stale and bool(holding.shares),
        "agent": account.agent.pk,
        "status": _status(holding),
        "bought": number(made.bought),
        "bought_at": number((made.paid - made.buying_fees) / made.bought),
        "paid": money(made.paid),
        "sold_for": money(made.sold_for),
        "paid_out": None if made.paid_out is None else money(made.paid_out),
    }


def agent_row(account: Account, excess: Decimal | None, markets: dict[int, Row]) -> Row:
    """An `Agent`, with the positions that are still open."""
    book, figures = account.portfolio, totals([account])
    return {
        "agent": account.agent.pk,
        "cohort": account.agent.cohort_id,
        "week": account.agent.cohort.week,
        **who(account.agent.entrant),
        "cash": money(book.cash),
        "value": money(book.value),
        "return": figures.pop("mean_return") or 0.0,
        "excess_return": None if excess is None else mean([excess]),
        **figures,
        "positions": [position_row(account, each, markets[each.market]) for each in book.open],
    }
