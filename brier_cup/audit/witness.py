"""Which forecasts an authority saw before their lock."""

from collections.abc import Iterable
from datetime import datetime

from django.db.models import OuterRef, Subquery

from brier_cup.audit.models import SealedFact, Timestamp
from brier_cup.fixtures_app.models import Lock
from brier_cup.forecasts.models import Forecast
from brier_cup.maths.record import LockMove, beats_lock


def witnessed(forecast_ids: Iterable[int]) -> dict[int, datetime]:
    """The earliest authority time that covers each forecast, if that was before its lock.

    A late forecast is never witnessed, nor one with a supplied time. It takes three queries.
    """
    forecasts = Forecast.everything.filter(pk__in=list(forecast_ids), supplied_at=None)
    covering = Timestamp.objects.filter(
        seal__competition=OuterRef("competition"), seal__number__gte=OuterRef("seal__number")
    )
    earliest = Subquery(covering.order_by("time").values("time")[:1])
    sealed = SealedFact.objects.filter(kind="forecast", fact_id__in=forecasts.values("pk"))
    seen = dict(sealed.values_list("fact_id", earliest))

    moves: dict[int, list[LockMove]] = {}
    locks = Lock.objects.filter(question__in=forecasts.values("question")).order_by("id")
    for question, *move in locks.values_list("question", "scheduled_at", "locks_at", "recorded_at"):
        moves.setdefault(question, []).append(LockMove(*move))
    return {
        pk: time
        for pk, question, made_at in forecasts.values_list("pk", "question", "recorded_at")
        if (time := seen.get(pk))
        and question in moves
        and time < moves[question][-1].locks_at
        and beats_lock(made_at, moves[question])
    }
