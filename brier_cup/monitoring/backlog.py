"""Work that is due and is not being done.

Few kinds of work record when they fell due, so `watch` notes when it first saw each piece.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import product

from django.db.models import Count, Q

from brier_cup.arena.models import Cohort
from brier_cup.audit.job import NO_TIMESTAMP
from brier_cup.core import backups
from brier_cup.core.db import database_now
from brier_cup.core.models import JobRun
from brier_cup.core.text import counted
from brier_cup.core.weeks import week_of
from brier_cup.fixtures_app.models import Question
from brier_cup.forecasts import budget, predict, roster
from brier_cup.forecasts.models import Entrant, ModelCall, Purpose
from brier_cup.general.daily import tracking
from brier_cup.general.family import FAMILY
from brier_cup.monitoring.gaps import missing_forecasts
from brier_cup.monitoring.models import Waiting
from brier_cup.settlement import results


def _unsettled() -> Iterator[object]:
    yield from results.unsettled().values_list("pk", flat=True)
    if daily := tracking.competition():
        ripe = daily.questions.filter(held__isnull=False, origin__closes_at__lte=database_now())
        waiting = [
            *ripe.values_list("pk", flat=True),
            *(r.question for r in tracking.resolved(daily)),
        ]
        yield from (f"question:{pk}" for pk in waiting)


def _unasked() -> Iterator[str]:
    """A model that fails has been asked, and one that the budget stops is not due."""
    halted = budget.spent_today().halts(Purpose.FORECAST)
    models = [each for each in roster.askable(twins=True) if not (halted and each.on_openrouter)]
    fixtures = predict.due_fixtures()
    daily = Question.still_open().filter(competition__family=FAMILY)
    calls = ModelCall.objects.filter(Q(question__current_for__in=fixtures) | Q(question__in=daily))
    tried = set(calls.values_list("question", "entrant"))
    for fixture, missing in missing_forecasts(fixtures, models):
        for each in missing:
            if (fixture.question_id, each.pk) not in tried:
                yield f"{fixture.question_id}:{each.pk}"
    plain = [each.pk for each in models if each.kind == Entrant.Kind.MODEL]
    for pair in product(daily.values_list("pk", flat=True), plain):
        if pair not in tried:
            yield f"{pair[0]}:{pair[1]}"


def _next_seal() -> list[str]:
    """Always due. Each run that seals gives it a new key, which starts the wait again."""
    sealed = Q(ok=True) | (
        Q(problems__startswith=NO_TIMESTAMP) & ~Q(problems__contains="not sealed")
    )
    last = JobRun.objects.filter(sealed, job="seal").order_by("id").last()
    return [last.finished_at.isoformat() if last else "first"]


def _cohort() -> list[object]:
    week = week_of(database_now())
    return [] if Cohort.objects.filter(week=week).exists() else [week]


def _backup() -> list[str]:
    return ["weekly"] if backups.is_due() else []


@dataclass(frozen=True)
class Work:
    due: Callable[[], Iterable[object]]
    patience: timedelta


WORK = {
    "result": Work(_unsettled, timedelta(minutes=10)),
    "forecast": Work(_unasked, timedelta(minutes=30)),
    "seal": Work(_next_seal, timedelta(minutes=30)),
    "cohort": Work(_cohort, timedelta(minutes=30)),
    "backup": Work(_backup, timedelta(hours=2)),
}


def note() -> None:
    now = database_now()
    due = {(kind, str(key)) for kind, work in WORK.items() for key in work.due()}
    noted = {(each.kind, each.key): each.pk for each in Waiting.objects.all()}
    Waiting.objects.filter(pk__in=[noted[each] for each in noted.keys() - due]).delete()
    new = [Waiting(kind=kind, key=key, since=now) for kind, key in due - noted.keys()]
    Waiting.objects.bulk_create(new, ignore_conflicts=True)


def overdue(now: datetime) -> list[str]:
    """Such as "2 results"."""
    counts = Waiting.objects.aggregate(
        **{
            kind: Count("pk", filter=Q(kind=kind, since__lt=now - work.patience))
            for kind, work in WORK.items()
        }
    )
    return [counted(count, kind) for kind, count in counts.items() if count]
