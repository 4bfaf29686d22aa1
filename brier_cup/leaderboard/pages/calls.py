"""Every model call, in full."""

import json
from typing import Any

from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from brier_cup.fixtures_app.models import Competition
from brier_cup.forecasts.models import ModelCall, Purpose
from brier_cup.leaderboard.pages.page import page, paged, respond
from brier_cup.leaderboard.scope import BadParameter, Scope

FILTERS = {"match": "question__fixture__external_id", "entrant": "entrant__slug"}
ARENA = [Purpose.DECISION, Purpose.SURVEY]
STORED = ["id", "recorded_at", "purpose", "outcome", "error", "served_model", "latency_ms", "cost"]


@page
def call_list(request: HttpRequest) -> HttpResponse:
    scope = Scope.from_query(request.GET)
    calls = ModelCall.objects.filter(question__in=scope.record.question_rows())
    chosen = {name: value for name in FILTERS if (value := request.GET.get(name))}
    for name, value in chosen.items():
        if "\x00" in value:
            raise BadParameter(name, "cannot hold a NUL character")
        calls = calls.filter(**{FILTERS[name]: value})
    listed: Any = calls.order_by("-id").values(
        *STORED, model=F("entrant__slug"), name=F("entrant__name"), match=F("question__title")
    )
    context = {"page": paged(request, listed), "chosen": chosen}
    return respond(
        request, "calls", scope, context, {"calls": (["model", "match", *STORED], listed)}
    )


@page
def arena_call_list(request: HttpRequest) -> HttpResponse:
    """The Arena's calls are about no one question, so no competition lists them."""
    calls = ModelCall.objects.filter(purpose__in=ARENA).order_by("-id")
    listed: Any = calls.values(*STORED, model=F("entrant__slug"), name=F("entrant__name"))
    context = {"page": paged(request, listed), "arena": True}
    return respond(request, "calls", None, context, {"calls": (["model", *STORED], listed)})


@page
def zero_call_list(request: HttpRequest) -> HttpResponse:
    calls = ModelCall.objects.filter(question__brief__isnull=False).order_by("-id")
    listed: Any = calls.values(
        *STORED, model=F("entrant__slug"), name=F("entrant__name"), title=F("question__title")
    )
    context = {"page": paged(request, listed), "zero": True}
    return respond(
        request, "calls", None, context, {"calls": (["model", "title", *STORED], listed)}
    )


@page
def call(request: HttpRequest, call_id: int) -> HttpResponse:
    related = "entrant", "prompt", "question__competition", "question__fixture"
    found = get_object_or_404(ModelCall.objects.select_related(*related), pk=call_id)
    competition = found.question.competition if found.question else None
    zero = competition is not None and competition.slug == Competition.ZERO
    scope = Scope([competition], competition) if competition and not zero else None
    context = {
        "call": found,
        "arena": found.purpose in ARENA,
        "zero": zero,
        "parameters": json.dumps(found.parameters, sort_keys=True),
        "attempts": ModelCall.objects.filter(errand=found.errand)
        .order_by("id")
        .values("id", "outcome"),
    }
    return respond(request, "call", scope, context)
