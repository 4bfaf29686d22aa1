"""Every movement of a portfolio's cash, from its start to its balance now."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal

from django.db.models import F, QuerySet
from django.db.models.functions import Coalesce
from django.http import Http404

from brier_cup.arena.models import Agent, Trade
from brier_cup.core.db import id_list
from brier_cup.core.tables import in_batches
from brier_cup.leaderboard.arena import accounts
from brier_cup.leaderboard.arena.accounts import Account, money, number
from brier_cup.leaderboard.rows import Row
from brier_cup.maths.portfolio import ZERO

TOTALS = {
    "start": "start",
    "buy": "bought",
    "sell": "sold",
    "payout": "paid_out",
    "rounding": "rounding",
}
NO_TRADE = dict.fromkeys(
    ("at", "decision", "position", "market", "question", "side", "shares", "price", "fee")
)


def of(listed: Sequence[Account]) -> dict[int, Row]:
    """By agent, a `Statement`.

    Money is kept to five places and each line is shown to the cent, as it is elsewhere, so the
    two roundings carry what that leaves over.
    """
    ids = id_list(each.agent.pk for each in listed)
    markets = accounts.markets_held(Agent.objects.filter(pk__in=ids))
    trades = Trade.objects.filter(position__agent__in=ids).order_by("pk")
    made: dict[int, list[Row]] = defaultdict(list)
    for trade in trades.values(
        *("kind", "decision", "position", "shares", "cash", "fee"),
        agent=F("position__agent"),
        at=Coalesce("supplied_at", "recorded_at"),
    ):
        made[trade["agent"]].append(dict(trade))
    return {each.agent.pk: _statement(each, made[each.agent.pk], markets) for each in listed}


def _statement(account: Account, trades: list[Row], markets: dict[int, Row]) -> Row:
    book = account.portfolio
    lines, totals = [], dict.fromkeys(TOTALS.values(), ZERO)

    def balance() -> Decimal:
        return sum(totals.values(), ZERO)

    def enter(kind: str, amount: Decimal, about: Row) -> None:
        totals[TOTALS[kind]] += round(amount, 2)
        lines.append({"kind": kind, **about, "amount": money(amount), "balance": money(balance())})

    enter("start", book.starting_cash, {**NO_TRADE, "at": account.agent.cohort.made_at})
    # A trade that has arrived since the portfolio was read is not in its cash yet.
    for trade in trades[: sum(each.turnover.trades for each in book.holdings.values())]:
        holding = book.holdings[trade["position"]]
        price = -(trade["cash"] + trade["fee"]) / trade["shares"]
        about = {
            **{name: trade[name] for name in ("at", "decision", "position")},
            **accounts.backed(markets[holding.market], holding.side),
            "shares": number(abs(trade["shares"])),
            "price": number(holding.payout if trade["kind"] == Trade.Kind.PAYOUT else price),
            "fee": number(trade["fee"]),
        }
        enter(trade["kind"], trade["cash"], about)
    if left_over := round(book.cash, 2) - balance():
        enter("rounding", left_over, NO_TRADE)

    held = sum((round(each.value, 2) for each in book.open), ZERO)
    return {
        **{name: money(amount) for name, amount in totals.items()},
        "cash": money(book.cash),
        "held": money(held),
        "held_rounding": money(round(book.value, 2) - balance() - held),
        "value": money(book.value),
        "lines": lines,
    }


def lines(chosen: QuerySet[Agent]) -> Iterator[Row]:
    """These agents' lines, each with its `agent`, `cohort` and `entrant`."""

    def flat(some: list[Account]) -> Iterator[Row]:
        found = of(some)
        for agent in (each.agent for each in some):
            owner = {"agent": agent.pk, "cohort": agent.cohort_id, "entrant": agent.entrant.slug}
            yield from ({**owner, **line} for line in found[agent.pk]["lines"])

    return in_batches(accounts.load(chosen), flat)


def portfolio(pk: int) -> Row:
    """An `accounts.agent_row` with its `statement`, whose `positions` include the closed."""
    chosen = Agent.objects.filter(pk=pk)
    cohort = accounts.load(Agent.objects.filter(cohort__in=chosen.values("cohort")))
    if not (own := next((each for each in cohort if each.agent.pk == pk), None)):
        raise Http404("There is no such portfolio.")
    markets, holdings = accounts.markets_held(chosen), own.portfolio.holdings.values()
    return {
        **accounts.agent_row(own, accounts.excess_returns(cohort).get(pk), markets),
        "positions": [accounts.position_row(own, each, markets[each.market]) for each in holdings],
        "statement": of([own])[pk],
    }
