"""Which model holds each kind of fact, and which of its rows belong to a competition's chain."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from brier_cup.arena import models as arena
from brier_cup.audit.models import Note, SealedFact
from brier_cup.core.facts import Fact
from brier_cup.fixtures_app.models import Competition, Lock, Question
from brier_cup.forecasts.models import (
    Forecast,
    InPlayForecast,
    ModelCall,
    Moment,
    Prompt,
    RosterChange,
    Setup,
)
from brier_cup.general.models import Origin
from brier_cup.markets.models import Line, Resolution, Terms
from brier_cup.sealed.format import FACTS, NOTES, body_of
from brier_cup.settlement.models import Proof, Result
from brier_cup.zero.models import Brief, Restatement

Body = dict[str, Any]

MODELS: dict[str, type[Fact]] = {
    "question": Question,
    "lock": Lock,
    "line": Line,
    "roster_change": RosterChange,
    "prompt": Prompt,
    "call": ModelCall,
    "forecast": Forecast,
    "moment": Moment,
    "in_play_forecast": InPlayForecast,
    "result": Result,
    "proof": Proof,
    "terms": Terms,
    "resolution": Resolution,
    "cohort": arena.Cohort,
    "completion": arena.Completion,
    "agent": arena.Agent,
    "round": arena.Round,
    "decision": arena.Decision,
    "execution": arena.Execution,
    "position": arena.Position,
    "trade": arena.Trade,
    "survey": arena.Survey,
    "survey_question": arena.SurveyQuestion,
    "brief": Brief,
    "restatement": Restatement,
    "setup": Setup,
    "origin": Origin,
}


def table(kind: str) -> QuerySet[Any]:
    return Note.objects.filter(kind=kind) if kind in NOTES else MODELS[kind]._base_manager.all()


def belonging(kind: str, competition: Competition) -> QuerySet[Any]:
    rows, trades = table(kind), competition.traits.trades
    if kind == "question" or kind in NOTES:
        return rows.filter(competition=competition)
    match kind:
        case "lock" | "line" | "forecast" | "moment" | "result" | "proof" | "brief" | "origin":
            return rows.filter(question__competition=competition)
        case "restatement":
            return rows.filter(forecast__question__competition=competition)
        case "in_play_forecast":
            return rows.filter(moment__question__competition=competition)
        case "call":
            own = Q(question__competition=competition)
            return rows.filter(own | Q(question=None) if trades else own)
        case "roster_change" | "setup":
            archived = competition.kind == Competition.Kind.ARCHIVE
            return rows.filter(entrant__archive=competition if archived else None)
        case "prompt":
            calls = belonging("call", competition)
            return rows.filter(
                Q(pk__in=calls.values("prompt"))
                | Q(pk__in=calls.values("prompt__preamble"))
                | Q(pk__in=belonging("round", competition).values("preamble"))
                | Q(pk__in=belonging("survey", competition).values("prompt"))
            )
    return rows if trades else rows.none()


def _is_sealed(kind: str, competition: Competition) -> Exists:
    sealed = SealedFact.objects.filter(competition=competition, kind=kind, fact_id=OuterRef("pk"))
    return Exists(sealed)


def absent(kind: str, competition: Competition) -> QuerySet[Any]:
    """The rows that a chain lacks, whether or not they belong to it."""
    return table(kind).filter(~_is_sealed(kind, competition))


def unsealed(kind: str, competition: Competition) -> QuerySet[Any]:
    """By absence, not by the highest id so far: PostgreSQL commits ids out of order."""
    return belonging(kind, competition).filter(~_is_sealed(kind, competition))


def bodies(kind: str, rows: QuerySet[Any]) -> Iterator[tuple[int, Body]]:
    if kind in NOTES:
        yield from rows.values_list("pk", "body")
        return
    for pk, *values in rows.values_list("pk", *FACTS[kind]).iterator(500):
        yield pk, body_of(FACTS[kind], values)
