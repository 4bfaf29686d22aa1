"""The admin's first page. Each part needs the permission of the list that it sums up."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest, PermissionDenied
from django.db.models import Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from brier_cup.backoffice import health, rulings
from brier_cup.backoffice.waking import wake_or_warn
from brier_cup.backoffice.wording import feed_state
from brier_cup.core import disk, gone
from brier_cup.core.models import JobRun
from brier_cup.core.text import counted
from brier_cup.fixtures_app import competitions
from brier_cup.forecasts import budget, roster, spending, successors
from brier_cup.forecasts.catalogue import Catalogue
from brier_cup.forecasts.cut_offs import CutOff, cut_offs
from brier_cup.forecasts.models import Entrant, ModelCall, Purpose
from brier_cup.forecasts.openrouter import CUT_OFF
from brier_cup.monitoring.failing import Failing, failing
from brier_cup.settlement.verification import awaiting_rulings

RUNNABLE = {
    "sync_fixtures": "Sync fixtures",
    "sync_odds": "Sync odds",
    "predict": "Predict",
    "settle": "Settle",
    "prove": "Fetch proofs",
    "seal": "Seal",
    "check_roster": "Check roster",
    "sync_markets": "Sync markets",
    "start_cohort": "Start cohort",
    "run_decisions": "Run decisions",
    "check_resolutions": "Check resolutions",
    "take_snapshots": "Take snapshots",
    "backup": "Back up",
}
MAY_RUN = "core.add_jobrun"
MAY_APPROVE = ("forecasts.add_entrant", "forecasts.change_entrant")
SPEND_DAYS = 7
FAILURES_SHOWN = 5

Alert = tuple[str, str]
"""What is wrong, and the address of the page that deals with it, if there is one."""


def context(request: HttpRequest) -> dict[str, Any]:
    may = request.user.has_perm
    found: dict[str, Any] = {"runnable": RUNNABLE if may(MAY_RUN) else {}}
    alerts: list[Alert] = []
    if may("core.view_jobrun"):
        found["jobs"] = health.of_jobs()
        failed = JobRun.objects.filter(ok=False).order_by("-finished_at")
        found["failed_runs"] = failed[:FAILURES_SHOWN]
        alerts += _disk_alerts()
        alerts += _job_alerts(found["jobs"])
    if may("forecasts.view_modelcall"):
        spent, arena = budget.spent_today(), budget.spent_this_week()
        found |= _spending(spent, arena)
        alerts += _spending_alerts(spent, arena)
        alerts += _failure_alerts()
    if may("fixtures_app.view_competition"):
        alerts += _feed_alerts()
    if may("forecasts.view_entrant"):
        alerts += _roster_alerts(may_approve=request.user.has_perms(MAY_APPROVE))
    if may("fixtures_app.view_fixture"):
        alerts += _ruling_alerts()
    return {**found, "alerts": alerts}


@require_POST
def run_now(request: HttpRequest) -> HttpResponse:
    if not request.user.has_perm(MAY_RUN):
        raise PermissionDenied
    job = request.POST.get("job", "")
    if job not in RUNNABLE:
        raise BadRequest(f"The parameter job must be one of {', '.join(RUNNABLE)}.")
    if wake_or_warn(request, job):
        messages.success(request, f"Queued {job}. Reload this page to see how it ended.")
    return redirect("admin:index")


def _spending(spent: budget.Spend, arena: budget.ArenaSpend) -> dict[str, Any]:
    days = []
    for day, group in groupby(spending.by_day_and_model(SPEND_DAYS), itemgetter("day")):
        rows = list(group)
        totals = {name: sum(row[name] for row in rows) for name in ("calls", "charged_usd")}
        days.append({"day": day, "rows": rows, **totals})
    failed = ModelCall.objects.exclude(outcome=ModelCall.Outcome.ANSWERED).order_by("-id")
    replays = ModelCall.objects.filter(
        purpose=Purpose.REPLAY, recorded_at__gte=budget.start_of_today()
    )
    return {
        "replayed": replays.aggregate(spent=Sum("charged"))["spent"],
        "budgets": [
            ("The Cup today", spent.total, spent.limit),
            ("Of that, in play", spent.in_play, spent.limit * budget.IN_PLAY_SHARE),
            ("The Arena since Sunday", arena.total, arena.limit),
        ],
        "days": days,
        "spend_days": SPEND_DAYS,
        "failed_calls": failed.select_related("entrant")[:FAILURES_SHOWN],
    }


def _disk_alerts() -> Iterator[Alert]:
    if disk.database_is_full():
        yield disk.FULL, ""
    elif warning := disk.room().warning:
        yield f"{warning} {disk.REMEDY}", ""


def _job_alerts(jobs: list[health.JobHealth]) -> Iterator[Alert]:
    if silent := dict.fromkeys(each.job for each in jobs if each.silent):
        yield (
            f"Overdue or never run: {', '.join(silent)}. "
            "Check that brier-cup serve is running, without --web-only.",
            "",
        )
    for _, text, run in gone.endpoints():
        yield text, reverse("admin:core_jobrun_change", args=[run.pk])
    for each in jobs:
        if each.last and each.failed:
            where = reverse("admin:core_jobrun_change", args=[each.last.pk])
            yield f"The last run of {each.last} failed.", where


def _spending_alerts(spent: budget.Spend, arena: budget.ArenaSpend) -> Iterator[Alert]:
    if idle := roster.why_idle():
        yield f"{idle}, so no model is asked. Set it and restart.", ""
        return
    for halt in (spent.halts(Purpose.IN_PLAY), arena.halts()):
        if notice := roster.budget_notice(halt):
            yield notice, ""


def _failure_alerts() -> Iterator[Alert]:
    since = budget.start_of_today() - timedelta(days=SPEND_DAYS)
    # Spares a healthy roster a query for each seat.
    cut = ModelCall.objects.filter(recorded_at__gte=since, error=CUT_OFF).exists()
    found: list[Failing | CutOff] = [*failing(), *(cut_offs() if cut else ())]
    for each in found:
        where = reverse("admin:forecasts_entrant_change", args=[each.entrant.called.pk])
        yield f"{each.text} {each.cure}", where


def _feed_alerts() -> Iterator[Alert]:
    followed = competitions.followed()
    if not followed:
        yield "No competition is followed.", reverse("admin:fixtures_app_competition_changelist")
    for each in followed:
        if each.stale:
            where = reverse("admin:fixtures_app_competition_change", args=[each.pk])
            yield f"{each.name}. {feed_state(each)}", where


def _ruling_alerts() -> Iterator[Alert]:
    if held := rulings.held(rulings.matches()).count():
        where = reverse("admin:fixtures_app_fixture_changelist") + "?result=held"
        yield f"{counted(held, 'match is', 'matches are')} held for a ruling.", where
    for question, text in awaiting_rulings():
        yield text, reverse("admin:fixtures_app_fixture_change", args=[question.fixture_id])


def _roster_alerts(*, may_approve: bool) -> Iterator[Alert]:
    catalogue = Catalogue()
    if notice := successors.notice(catalogue):
        yield notice, reverse("admin:forecasts_entrant_successors") if may_approve else ""
    for entrant in roster.active(twins=True):
        if entrant.twin_of:
            continue
        where = reverse("admin:forecasts_entrant_change", args=[entrant.pk])
        if entrant.on_openrouter:
            if catalogue.lists(entrant.model_name) is False:
                whose = (
                    f", the model of {entrant.slug}" if entrant.kind == Entrant.Kind.SETUP else ""
                )
                release = catalogue.serving(entrant.model_name)
                only = f", only its release {release.slug}" if release else ""
                yield f"OpenRouter does not list {entrant.model_name}{whose}{only}.", where
        elif obstacle := roster.obstacle(entrant):
            yield f"{entrant.slug} is not asked, because {obstacle}.", where
