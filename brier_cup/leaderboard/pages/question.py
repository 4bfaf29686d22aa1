"""General questions: a list to search, and a page for each."""

import re
from collections.abc import Iterator

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from brier_cup.core.tables import in_batches
from brier_cup.forecasts.models import ModelCall
from brier_cup.general.family import FAMILY
from brier_cup.leaderboard import marks, questions, sources
from brier_cup.leaderboard.pages.page import (
    Table,
    is_download,
    later,
    page,
    paged,
    reads,
    respond,
    to_its_list,
)
from brier_cup.leaderboard.questions import AWAITING, OPEN, RESOLVED, STATES
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import BadParameter, Scope

LONGEST_SEARCH = 200
PRICED = {"": None, "true": True, "false": False}
FORECAST_COLUMNS = later(questions.FORECAST_COLUMNS)


def _asked(request: HttpRequest) -> dict[str, str]:
    asked = {name: request.GET.get(name, "").strip() for name in ("q", "source", "priced", "show")}
    for name, value in asked.items():
        if "\x00" in value or len(value) > LONGEST_SEARCH:
            raise BadParameter(name, f"must be plain text of up to {LONGEST_SEARCH} characters")
    if asked["show"] not in ("", *STATES):
        raise BadParameter("show", "must be open, awaiting or resolved")
    if asked["priced"] not in PRICED:
        raise BadParameter("priced", "must be true or false")
    return asked


def _forecasts(scope: Scope, listed: Iterator[Row]) -> Iterator[Row]:
    return marks.added(
        scope.record, (row for each in listed for row in questions.flat_forecasts(each))
    )


@page
@reads("by", "q", "source", "priced", "show", "page")
def question_list(request: HttpRequest) -> HttpResponse:
    scope, asked = Scope.dated(request.GET), _asked(request)
    if scope.words.sport and not request.GET.get("competition"):
        scope = scope.opening(FAMILY)
    if scope.words.sport:
        return to_its_list(request, scope)
    if scope.competition and (own := scope.competition.traits.page):
        return redirect(own)
    found = questions.found(scope, asked["q"], asked["source"], PRICED[asked["priced"]])
    shown = found.filter(questions.in_state(asked["show"])) if asked["show"] else found
    ids = shown.values_list("pk", flat=True)
    if is_download(request):
        listed = in_batches(ids, questions.question_rows)
        tables: dict[str, Table] = {
            "questions": (questions.COLUMNS, map(questions.flat, listed)),
            "forecasts": (FORECAST_COLUMNS, _forecasts(scope, listed)),
        }
        return respond(request, "questions", scope, {}, tables)

    tallies = {state: Count("pk", filter=questions.in_state(state)) for state in (OPEN, RESOLVED)}
    counts = found.aggregate(all=Count("pk"), **tallies)
    counts[AWAITING] = counts["all"] - counts[OPEN] - counts[RESOLVED]
    numbers = paged(request, range(counts[asked["show"] or "all"]))
    start = max(numbers.start_index() - 1, 0)
    context = {
        "asked": asked,
        "searched": any(asked[name] for name in ("q", "source", "priced")),
        "sources": sources.names(scope.competitions),
        "total": counts["all"],
        "states": [(state, counts[state]) for state in STATES],
        "page": numbers,
        "listed": questions.question_rows(list(ids[start : start + len(numbers)])),
    }
    return respond(request, "questions", scope, context)


def _chances(row: Row, stated: Row) -> list[Row]:
    """Each outcome beside its price. Of two, the first tells both."""
    prices = row["line"]["probabilities"] if row["line"] else {}
    return [
        {"name": label, "chance": stated["probabilities"][place], "price": prices.get(place)}
        for place, label in list(row["labels"].items())[: 1 if len(row["labels"]) == 2 else None]
    ]


@page
def question(request: HttpRequest, question_id: int) -> HttpResponse:
    found = get_object_or_404(questions.everything(), pk=question_id)
    scope = Scope([found.competition], found.competition)
    [row] = questions.question_rows([found.pk])
    entries = [
        {
            **each,
            **marks.of(scope.record, each["entrant"]),
            "status": questions.status(each),
            "gap": questions.gap(row, each),
            "chances": _chances(row, each),
        }
        for each in row["forecasts"]
    ]
    entries.sort(key=lambda each: (not each["counted"], each["brier"] or 0))
    rulings = found.results.order_by("id").values("recorded_at", "outcome", "reason")
    context = {
        "question": row,
        "credit": row["credit"],
        # The address is a stranger's text, and only the web's are safe to follow.
        "linked": bool(re.fullmatch(r"https?://\S+", row["url"], re.IGNORECASE)),
        "price": row["line"] and _chances(row, row["line"]),
        "entries": entries,
        "cautions": marks.notes([each for each in entries if each["counted"]], wording=scope.words),
        "rulings": [{**each, "result": row["labels"].get(each["outcome"])} for each in rulings],
        "called": ModelCall.objects.filter(question=found).exists(),
    }
    tables: dict[str, Table] = {
        "question": (questions.COLUMNS, [questions.flat(row)]),
        "forecasts": (FORECAST_COLUMNS, _forecasts(scope, iter([row]))),
    }
    return respond(request, "question", scope, context, tables)
