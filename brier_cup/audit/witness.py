"""Which forecasts an authority saw before their lock."""

from collections.abc import Iterable
from datetime import datetime

from django.db.models import OuterRef, Subquery
from django.db.models.expressions import RawSQL
from django.db.models.functions import Coalesce

from brier_cup.audit.models import Seal, SealedFact, Timestamp
from brier_cup.fixtures_app.models import Lock
from brier_cup.forecasts.models import Forecast
from brier_cup.maths.record import LockMove, beats_lock
from brier_cup.sealed.seals import CLOCK_TOLERANCE


def _listed(ids: Iterable[int]) -> RawSQL:
    """The ORM would take longer to prepare thousands of parameters than the query takes."""
    return RawSQL(",".join(f"{pk:d}" for pk in ids) or "NULL", ())


def _first_seen(seal_ids: Iterable[int]) -> dict[int, datetime | None]:
    """The earliest time that covers each seal, without reading the rest of its chain.

    It is the next timestamp's, unless a later seal's is earlier still. No timestamp is kept that
    precedes its seal by more than the tolerance, so only a few seals can have such a one.
    """
    covering = Timestamp.objects.filter(
        seal__competition=OuterRef("competition"), seal__number__gte=OuterRef("number")
    ).values("time")
    soon = OuterRef("sealed_at"), OuterRef("next") + CLOCK_TOLERANCE
    rivals = covering.filter(seal__sealed_at__gte=soon[0], seal__sealed_at__lte=soon[1])
    seals = Seal.objects.filter(pk__in=_listed(seal_ids))
    seals = seals.annotate(next=Subquery(covering.order_by("seal__number")[:1]))
    found = seals.values_list("pk", Coalesce(Subquery(rivals.order_by("time")[:1]), "next"))
    return dict(found)


def witnessed(forecast_ids: Iterable[int]) -> dict[int, datetime]:
    """The earliest authority time that covers each forecast, if that was before its lock.

    A late forecast is never witnessed, nor one with a supplied time. It takes three queries.
    """
    sealed = SealedFact.objects.filter(kind="forecast", fact_id=OuterRef("pk")).values("seal")
    asked = Forecast.everything.filter(pk__in=_listed(forecast_ids), supplied_at=None)
    forecasts = list(asked.values_list("pk", "question", "recorded_at", Subquery(sealed[:1])))
    seen = _first_seen({seal for *_, seal in forecasts if seal})

    moves: dict[int, list[LockMove]] = {}
    questions = _listed({question for _, question, _, seal in forecasts if seen.get(seal)})
    locks = Lock.objects.filter(question__in=questions).order_by("id")
    for question, *move in locks.values_list("question", "scheduled_at", "locks_at", "recorded_at"):
        moves.setdefault(question, []).append(LockMove(*move))
    return {
        pk: time
        for pk, question, made_at, seal in forecasts
        if (time := seen.get(seal))
        and question in moves
        and time < moves[question][-1].locks_at
        and beats_lock(made_at, moves[question])
    }
