"""The jobs between decisions. Only the demo's history passes `at`."""

from datetime import datetime

from django.db import transaction

from brier_cup.arena import ledger, portfolios, rounds, survey, valuations
from brier_cup.arena.cohorts import deciding
from brier_cup.arena.models import Agent, Cohort, Completion
from brier_cup.core.db import database_now
from brier_cup.core.jobs import Progress, Report, logged, quietly
from brier_cup.core.text import counted
from brier_cup.markets.polymarket import catalogue, prices, thinning


def sync_markets(progress: Progress = quietly, *, at: datetime | None = None) -> Report:
    with logged("sync_markets", progress=progress) as report:
        held = ledger.held_markets()
        if catalogue.sync_top(report, at):
            held = held.filter(rank=None)  # the listing has just brought the others
        catalogue.refresh(list(held), report, at)
        watched = rounds.reprice_watched(report, at)
        survey.follow_prices()
        report.summary = f"Watching {counted(watched, 'market')}."
    return report


def take_snapshots(progress: Progress = quietly, *, at: datetime | None = None) -> Report:
    with logged("take_snapshots", progress=progress) as report:
        now = at or database_now()
        prices.reprice(list(ledger.held_markets()), report, at)
        valued = portfolios.load(Agent.objects.filter(cohort__completion=None))
        valuations.store(valued, now)
        valuations.thin(now)
        thinning.thin(thinning.due(now), now)
        report.summary = f"Valued {counted(len(valued), 'portfolio')}."
    return report


def check_resolutions(progress: Progress = quietly, *, at: datetime | None = None) -> Report:
    with logged("check_resolutions", progress=progress) as report:
        catalogue.refresh(list(ledger.held_markets() | survey.awaited()), report, at)
        paid, settled = ledger.pay_out(at), survey.settle()
        retired = Cohort.objects.filter(completion=None).exclude(pk__in=deciding())
        completed = sum(_complete(cohort, at) for cohort in retired)
        report.summary = (
            f"Paid out {counted(paid, 'position')}, settled {counted(settled, 'question')} "
            f"and completed {counted(completed, 'cohort')}."
        )
    return report


@transaction.atomic
def _complete(cohort: Cohort, at: datetime | None) -> bool:
    if ledger.open_positions().filter(agent__cohort=cohort).exists():
        return False
    # Asked again in every agent's turn, since a late fill may be under way.
    final = {agent.pk: ledger.lock_portfolio(agent.pk) for agent in cohort.agents.order_by("pk")}
    if any(portfolio.open for portfolio in final.values()):
        return False
    _, new = Completion.objects.get_or_create(cohort=cohort)
    if new:
        valuations.store(final, at or database_now(), final=True)
    return new
