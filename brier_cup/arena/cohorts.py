"""Starting a cohort, and which cohorts still decide."""

from datetime import datetime

from django.conf import settings
from django.db.models import QuerySet

from brier_cup.arena import reference
from brier_cup.arena.models import Agent, Cohort
from brier_cup.core.db import database_now, in_turn
from brier_cup.core.jobs import Progress, Report, logged, quietly
from brier_cup.core.text import counted
from brier_cup.core.weeks import week_of
from brier_cup.forecasts import roster
from brier_cup.maths.trading import Rules


def deciding() -> QuerySet[Cohort]:
    newest = Cohort.objects.order_by("-week").values("pk")[: settings.ARENA_DECIDING_COHORTS]
    return Cohort.objects.filter(pk__in=newest, completion=None).order_by("-week")


def start_cohort(progress: Progress = quietly, *, at: datetime | None = None) -> Report:
    """Start this week's cohort, once. Only the demo's history passes `at`."""
    with logged("start_cohort", progress=progress) as report, in_turn("cohort"):
        week = week_of(at or database_now())
        cohort, new = Cohort.objects.get_or_create(
            week=week, defaults={"rules": Rules().as_text(), "supplied_at": at}
        )
        if new:
            lineup = [*roster.active(), *reference.entrants()]
            Agent.objects.bulk_create(Agent(cohort=cohort, entrant=each) for each in lineup)
            report.summary = f"{cohort} started with {counted(len(lineup), 'agent')}."
        else:
            report.summary = f"{cohort} has already started for the week of {week}."
    return report
