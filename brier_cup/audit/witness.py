"""Which forecasts an authority saw before their lock."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from django.db.models import OuterRef, Subquery
from django.db.models.functions import Coalesce

from brier_cup.audit.models import Seal, SealedFact, Timestamp
from brier_cup.core.db import id_list
from brier_cup.fixtures_app.models import Question
from brier_cup.forecasts.models import Forecast
from brier_cup.maths.record import QuestionRecord
from brier_cup.sealed.seals import CLOCK_TOLERANCE
from brier_cup.settlement.loading import load_questions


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
    seals = Seal.objects.filter(pk__in=id_list(seal_ids))
    seals = seals.annotate(next=Subquery(covering.order_by("seal__number")[:1]))
    found = seals.values_list("pk", Coalesce(Subquery(rivals.order_by("time")[:1]), "next"))
    return dict(found)


def witnessed(
    forecast_ids: Iterable[int], records: Mapping[int, QuestionRecord] | None = None
) -> dict[int, datetime]:
    """The earliest authority time that covers each forecast, if that was before its lock.

    A late forecast is never witnessed, nor one with a supplied time. `records` saves reading
    their questions again.
    """
    stamped = Forecast.everything.filter(pk__in=id_list(forecast_ids), supplied_at=None)
    sealed = SealedFact.objects.filter(kind="forecast", fact_id__in=stamped.values("pk"))
    seals = dict(sealed.values_list("fact_id", "seal"))
    if not seals:
        return {}
    seen = _first_seen(set(seals.values()))
    if records is None:
        records = load_questions(Question.objects.filter(pk__in=stamped.values("question")))
    return {
        entry.id: time
        for question in records.values()
        for entry in question.entries
        if entry.id in seals
        and (time := seen[seals[entry.id]])
        and time < question.locks_at
        and question.in_time(entry)
    }
