"""Every model call, in full."""

import json
import re
from collections.abc import Iterator
from typing import Any

from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from brier_cup.core.db import id_list
from brier_cup.core.tables import ROWS_AT_ONCE, in_batches
from brier_cup.forecasts.models import ModelCall, Purpose
from brier_cup.leaderboard.pages.page import is_download, page, paged, reads, respond
from brier_cup.leaderboard.scope import BadParameter, Scope
from brier_cup.zero.questions import briefs

FILTERS = {
    "match": "question__fixture__external_id",
    "question": "question",
    "entrant": "entrant__slug",
}
ARENA = [Purpose.DECISION, Purpose.SURVEY]
STORED = ["id", "recorded_at", "purpose", "outcome", "error", "served_model", "latency_ms", "cost"]


@page
@reads("by", "match", "question", "entrant", "page")
def call_list(request: HttpRequest) -> HttpResponse:
    scope = Scope.dated(request.GET)
    calls = ModelCall.objects.filter(question__in=scope.record.question_rows())
    chosen = {name: value for name in FILTERS if (value := request.GET.get(name))}
    for name, value in chosen.items():
        if "\x00" in value:
            raise BadParameter(name, "cannot hold a NUL character")
        if name == "question" and not re.fullmatch("[0-9]{1,18}", value):
            raise BadParameter(name, "must be a question's number")
        calls = calls.filter(**{FILTERS[name]: value})
    return _listing(request, calls, scope, {"chosen": chosen}, "match")


def _ids(newest: QuerySet[ModelCall, int]) -> Iterator[int]:
    """A download starts with the first few, before all the rest are sorted."""
    yield from (first := list(newest[:ROWS_AT_ONCE]))
    yield from newest.filter(pk__lt=first[-1]) if first else ()


def _listing(
    request: HttpRequest,
    calls: QuerySet[ModelCall],
    scope: Scope | None,
    about: dict[str, Any],
    *titled: str,
) -> HttpResponse:
    def rows(ids: list[int]) -> Any:
        some = ModelCall.objects.filter(pk__in=id_list(ids))
        return some.order_by("-id").values(
            *STORED,
            model=F("entrant__slug"),
            name=F("entrant__name"),
            **dict.fromkeys(titled, F("question__title")),
        )

    # Calls are large, so the page is chosen from an index before any is read.
    newest = calls.order_by("-id").values_list("pk", flat=True)
    if is_download(request):
        table = ["model", *titled, *STORED], in_batches(_ids(newest), rows)
        return respond(request, "calls", scope, {}, {"calls": table})
    shown = paged(request, newest)
    shown.object_list = rows(list(shown))
    return respond(request, "calls", scope, {"page": shown, **about})


@page
@reads("page")
def arena_call_list(request: HttpRequest) -> HttpResponse:
    """The Arena's calls are about no one question, so no competition lists them."""
    return _listing(
        request, ModelCall.objects.filter(question=None, purpose__in=ARENA), None, {"arena": True}
    )


@page
@reads("page")
def zero_call_list(request: HttpRequest) -> HttpResponse:
    calls = ModelCall.objects.filter(question__in=briefs().values("question"))
    return _listing(request, calls, None, {"zero": True}, "title")


@page
def call(request: HttpRequest, call_id: int) -> HttpResponse:
    related = "entrant", "prompt", "question__competition", "question__fixture"
    found = get_object_or_404(ModelCall.objects.select_related(*related), pk=call_id)
    competition = found.question.competition if found.question else None
    zero = bool(competition and competition.traits.page)  # the Arena's calls have no question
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
