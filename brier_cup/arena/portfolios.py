"""Reads trades into portfolios, in a fixed number of queries."""

from decimal import Decimal

from django.db.models import QuerySet

from brier_cup.arena.models import Agent, Position, Trade
from brier_cup.maths.portfolio import Holding, Portfolio, Worth


def load(agents: QuerySet[Agent]) -> dict[int, Portfolio]:
    """By agent id, valued at each market's last good midpoint."""
    portfolios = {
        pk: Portfolio(Decimal(rules["starting_cash"]))
        for pk, rules in agents.values_list("pk", "cohort__rules")
    }
    # Trades are read first, so that each one's position is among those read next.
    trades = Trade.objects.filter(position__agent__in=agents).order_by("id")
    columns = "position__agent", "position", "kind", "shares", "cash", "fee", "confidence"
    made = list(trades.values_list(*columns))

    holdings = {}
    about = "market__price", "market__stale", "market__resolution__payout"
    positions = Position.objects.filter(agent__in=agents)
    for pk, market, side, *worth in positions.values_list("pk", "market", "side", *about):
        holdings[pk] = Holding(pk, market, side).valued(Worth(*worth))
    for agent, position, kind, shares, cash, fee, confidence in made:
        if agent in portfolios:
            held = holdings[position]
            portfolios[agent].trade(held, shares, cash)
            held.turnover = held.turnover.after(kind, shares, cash, fee)
            if confidence is not None:
                held.confidences.append(confidence)
    return portfolios
