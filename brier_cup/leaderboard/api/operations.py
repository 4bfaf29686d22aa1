"""What the operator watches: counts, the job log and spending."""

from typing import Any

from django.db.models import Q
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from brier_cup.arena.models import Agent, Cohort, Decision, Position, SurveyQuestion, Trade
from brier_cup.core.jobs import latest_runs
from brier_cup.core.models import JobRun
from brier_cup.fixtures_app import competitions
from brier_cup.fixtures_app.models import Competition, Fixture, Status
from brier_cup.forecasts import budget, roster, spending
from brier_cup.forecasts.models import Forecast, InPlayForecast, ModelCall, Purpose
from brier_cup.leaderboard import notices
from brier_cup.leaderboard.api import shapes
from brier_cup.leaderboard.api.base import StaffView
from brier_cup.leaderboard.api.openapi import operation
from brier_cup.leaderboard.api.paging import paged
from brier_cup.leaderboard.api.parameters import (
    Dated,
    Paged,
    Parameters,
    matching,
    text,
)
from brier_cup.leaderboard.rows import Row
from brier_cup.markets.models import PolyMarket, Resolution

MONEY = "cost_usd", "charged_usd"


class LogQuery(Dated, Paged):
    search = text("Text in the job's name, subject, summary or problems.")
    job = text("Such as `predict`.")
    ok = serializers.BooleanField(required=False)


class CostQuery(Parameters):
    days = serializers.IntegerField(
        default=30, min_value=1, max_value=366, help_text="UTC days, today included."
    )


def run_rows(runs: list[JobRun]) -> list[Row]:
    return [{name: getattr(run, name) for name in shapes.Run.model_fields} for run in runs]


def budget_row() -> Row:
    spent = budget.spent_today()
    return {
        "limit_usd": float(spent.limit),
        "spent_today_usd": float(spent.total),
        "in_play_today_usd": float(spent.in_play),
        "halted": spent.halts(Purpose.IN_PLAY) or None,
    }


def budgets() -> Row:
    spent = budget.spent_this_week()
    arena = {
        "limit_usd": float(spent.limit),
        "spent_this_week_usd": float(spent.total),
        "halted": spent.halts() or None,
    }
    return {"budget": budget_row(), "arena_budget": arena}


def counts() -> dict[str, int]:
    stated = SurveyQuestion.objects.values("question")
    return {
        "competitions": Competition.objects.count(),
        "matches": Fixture.objects.count(),
        "matches_in_play": Fixture.objects.filter(status=Status.IN_PLAY).count(),
        "active_models": roster.models().filter(active=True).count(),
        "forecasts": Forecast.objects.filter(question__fixture__isnull=False).count(),
        "in_play_forecasts": InPlayForecast.objects.count(),
        "calls": ModelCall.objects.count(),
        "failed_calls": ModelCall.objects.exclude(outcome=ModelCall.Outcome.ANSWERED).count(),
        "cohorts": Cohort.objects.count(),
        "active_cohorts": Cohort.objects.filter(completion=None).count(),
        "agents": Agent.objects.count(),
        "decisions": Decision.objects.count(),
        "positions": Position.objects.count(),
        "trades": Trade.objects.count(),
        "markets": PolyMarket.objects.count(),
        "resolved_markets": Resolution.objects.count(),
        "stated_probabilities": Forecast.objects.filter(question__in=stated).count(),
    }


def dollars(amount: Any) -> float:
    return round(float(amount), 9)  # SQLite sums in floating point


class Stats(StaffView):
    permissions = ("core.view_jobrun", "forecasts.view_modelcall", "fixtures_app.view_competition")

    @operation("stats", shapes.Stats, errors=(), staff=True)
    def get(self, request: Request) -> Response:
        """Counts, both budgets, warnings, and how each job last ended."""
        return Response(
            {
                "counts": counts(),
                **budgets(),
                "warnings": notices.warnings(competitions.followed()),
                "jobs": run_rows(latest_runs()),
            }
        )


class Logs(StaffView):
    permissions = ("core.view_jobrun",)

    @operation("list_logs", shapes.RunPage, LogQuery, errors=[400], staff=True)
    def get(self, request: Request) -> Response:
        """The job log, latest first. `since` and `until` apply to `finished_at`."""
        asked, searched = LogQuery.of(request), Q()
        for column in ("job", "subject", "summary", "problems"):
            searched |= matching(asked, search=f"{column}__icontains")
        wanted = matching(
            asked, job="job", ok="ok", since="finished_at__gte", until="finished_at__lt"
        )
        found = JobRun.objects.filter(wanted, searched).order_by("-finished_at", "-id")
        return paged(request, asked, found, run_rows)


class Costs(StaffView):
    permissions = ("forecasts.view_modelcall",)

    @operation("costs", shapes.Costs, CostQuery, errors=[400], staff=True)
    def get(self, request: Request) -> Response:
        """Spending by day and model, newest day first."""
        days = CostQuery.of(request)["days"]
        found = spending.by_day_and_model(days)
        totals = {key: dollars(sum(row[key] for row in found)) for key in MONEY}
        rows = [row | {key: dollars(row[key]) for key in MONEY} for row in found]
        return Response({"days": days, **totals, **budgets(), "by_day_and_model": rows})
