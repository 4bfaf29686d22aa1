"""Whether the operator's own questions will be answered, and why not."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Max, QuerySet
from django.utils.text import capfirst

from brier_cup.core.db import database_now
from brier_cup.core.jobs import QUEUES
from brier_cup.core.text import counted
from brier_cup.forecasts import budget, roster
from brier_cup.forecasts.models import Entrant, Forecast, ModelCall, Purpose
from brier_cup.forecasts.runner import closed_errands
from brier_cup.monitoring.models import Pulse
from brier_cup.monitoring.readiness import WORKER_SILENCE
from brier_cup.zero.asking import errand_key
from brier_cup.zero.models import Brief
from brier_cup.zero.questions import still_open

NOTICE = timedelta(hours=2)
PATIENCE = timedelta(minutes=5)
"""How long a new question may wait for its first answer."""


@dataclass(frozen=True)
class Outlook:
    """Who would be asked a question now."""

    ready: list[Entrant]
    seated: int
    obstacles: list[str]
    """What stops the others, as sentences for the operator."""

    def __str__(self) -> str:
        if not self.obstacles:
            return "Each roster model is asked at once, and paid for from the daily budget."
        some = f"Only {len(self.ready)} of {counted(self.seated, 'model')}"
        return " ".join(
            [f"{some if self.ready else 'No model'} can be asked now.", *self.obstacles]
        )


def outlook() -> Outlook:
    spent = budget.spent_today()
    halt = spent.halts(Purpose.FORECAST) if spent.limit else "DAILY_BUDGET_USD is 0."
    stops = {}
    for model in roster.active():
        if lack := roster.obstacle(model):
            stops[model] = f"{capfirst(lack)}."
        else:
            stops[model] = halt if model.on_openrouter else ""
    ready = [model for model, stop in stops.items() if not stop]
    obstacles = sorted(set(filter(None, stops.values())))
    if not stops:
        obstacles.append("The roster has no active model.")
    pulse = Pulse.objects.filter(part=QUEUES["predict"]).first()
    if pulse is None or database_now() - pulse.at > WORKER_SILENCE:
        ready = []
        obstacles.append(
            "No worker has been seen lately: start brier-cup serve, or run brier-cup predict."
        )
    return Outlook(ready, len(stops), obstacles)


def waiting() -> QuerySet[Brief]:
    """The open questions that no model has answered."""
    answers = Forecast.objects.filter(
        question__in=still_open().values("question"), entrant__kind=Entrant.Kind.MODEL
    )
    return still_open().exclude(question__in=answers.values("question"))


def questions() -> Iterator[tuple[Brief, str]]:
    """Each one that looks set to close unanswered, with a warning. The soonest comes first."""
    briefs = waiting().annotate(closes=Max("question__locks__locks_at"))
    if not (soonest := list(briefs.order_by("closes", "pk"))):
        return
    now, ahead = database_now(), outlook()
    given_up = closed_errands(ModelCall.objects.filter(question__brief__in=soonest))
    for brief in soonest:
        if not ahead.ready:
            why = str(ahead)
        elif all(errand_key(brief, model) in given_up for model in ahead.ready):
            why = "Every model that can be asked has failed. The question's page says how."
        elif brief.closes - now <= NOTICE and now - brief.recorded_at >= PATIENCE:
            why = "The question's page shows any failed call."
        else:
            continue
        closes = f"{brief.closes:%d %b %Y %H:%M} UTC"
        yield brief, f"“{brief}” closes at {closes}, and no model has answered it. {why}"
