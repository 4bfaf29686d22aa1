"""What an export must not give away yet."""

from datetime import datetime

from django.db.models import Q

from brier_cup.arena.models import Survey
from brier_cup.core.db import id_list
from brier_cup.fixtures_app.models import Competition, Lock
from brier_cup.forecasts.models import Forecast, ModelCall
from brier_cup.forecasts.models.forecasts import hidden_at


def hidden(competition: Competition, now: datetime) -> dict[str, set[int]]:
    """Ids by kind: the forecasts of open questions, and every call that tried to make one."""
    # By the kickoff, since one false poll can close a question for a while.
    ahead = Lock.to_come(now).filter(scheduled_at__gt=now)
    asked = ahead.filter(question__competition=competition)
    still_open = id_list(asked.values_list("question", flat=True))
    forecasts = Forecast.everything.filter(question__in=still_open)
    calls = Q(question__in=still_open) | Q(pk__in=forecasts.values("call"))
    # A survey's calls name no question, and even a malformed reply may show its numbers.
    surveys = Survey.objects.filter(questions__question__in=still_open)
    for survey in surveys.values_list("pk", flat=True).distinct():
        calls |= Q(errand__startswith=f"survey:{survey}:")
    of_bots = Forecast.everything.filter(hidden_at(now), question__competition=competition)
    return {
        "forecast": {
            pk for each in (forecasts, of_bots) for pk in each.values_list("pk", flat=True)
        },
        "call": set(ModelCall.objects.filter(calls).values_list("pk", flat=True)),
    }
