"""Cohorts, with their agents and open positions."""

from django.db.models import QuerySet

from brier_cup.arena.cohorts import deciding
from brier_cup.arena.models import Agent, Cohort
from brier_cup.leaderboard.arena import accounts, statements
from brier_cup.leaderboard.rows import Row


def _rows(chosen: QuerySet[Cohort], agents: QuerySet[Agent], *, full: bool = False) -> list[Row]:
    listed = list(chosen.select_related("completion").order_by("-week"))
    everyone = accounts.load(agents)
    excess, markets = accounts.excess_returns(everyone), accounts.markets_held(agents)
    active = {each.pk for each in deciding()}
    drawn_up = statements.of(everyone) if full else {}
    table = []
    for each in listed:
        own = [account for account in everyone if account.agent.cohort_id == each.pk]
        members = [accounts.agent_row(one, excess.get(one.agent.pk), markets) for one in own]
        if full:
            members = [{**row, "statement": drawn_up[row["agent"]]} for row in members]
        running = "deciding" if each.pk in active else "holding"
        table.append(
            {
                "cohort": each.pk,
                "week": each.week,
                "status": "complete" if hasattr(each, "completion") else running,
                "rules": each.rules,
                "mean_return": accounts.mean_return(one for one in own if not one.reference),
                "open": sum(len(one.portfolio.open) for one in own),
                "stale": any(one.portfolio.stale for one in own),
                "supplied_times": each.supplied_at is not None,
                "agents": accounts.rank(members, "return"),
            }
        )
    return table


def cohorts() -> list[Row]:
    """A `Cohort` for each, newest first, with its best agent first."""
    return _rows(Cohort.objects.all(), accounts.agents())


def cohort(pk: int, *, with_statements: bool = False) -> Row:
    """One row of `cohorts`, in which each agent can also have its `statement`."""
    return _rows(Cohort.objects.filter(pk=pk), accounts.agents(cohort=pk), full=with_statements)[0]
