"""Forecasts made for the lock. In-play ones never score, and are not among them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import Http404
from rest_framework.request import Request
from rest_framework.response import Response

from brier_cup.core.db import id_list
from brier_cup.fixtures_app.models import Question
from brier_cup.forecasts.models import Entrant, Forecast
from brier_cup.forecasts.models.forecasts import hidden_now
from brier_cup.leaderboard.api import scoping, shapes
from brier_cup.leaderboard.api.base import PublicView
from brier_cup.leaderboard.api.openapi import in_path, operation
from brier_cup.leaderboard.api.paging import paged
from brier_cup.leaderboard.api.parameters import (
    Dated,
    Paged,
    Scoped,
    choice,
    matching,
    text,
)
from brier_cup.leaderboard.matches import forecast_rows
from brier_cup.leaderboard.questions import credit_of
from brier_cup.leaderboard.rows import Row
from brier_cup.maths.markets import MARKET_TYPES
from brier_cup.settlement.loading import load_questions
from brier_cup.settlement.record import MADE_AT

MOST_TO_SORT = 20_000
PLACED = "competition", "fixture", "origin"


class ForecastQuery(Scoped, Dated, Paged):
    entrant = text("A model's slug, or an imported name.")
    match_id = text("A match's `id`.")
    market = choice(list(MARKET_TYPES))


class Newest(Sequence[int]):
    """The ids of the forecasts on some questions, newest first, without sorting a whole record."""

    def __init__(self, questions: QuerySet[Question], wanted: Q) -> None:
        self._questions, self._wanted = questions, wanted
        # Unlike `question__in`, this leaves the database to start from some other index.
        self._here = Q(Exists(questions.filter(pk=OuterRef("question"))))

    def _among(self, forecasts: QuerySet[Forecast]) -> QuerySet[Forecast]:
        return forecasts.alias(made=MADE_AT).filter(self._wanted)

    @cached_property
    def _count(self) -> int:
        # Counted apart, since telling whether each forecast is hidden would take longer.
        stored = self._among(Forecast.everything.filter(question__in=self._questions))
        hidden = self._among(Forecast.everything.filter(hidden_now(), self._here))
        return stored.count() - hidden.count()

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, part: Any) -> Any:
        if len(self) > MOST_TO_SORT:
            return self.by_index(part)
        return self._ids(Q(question__in=self._questions), part)

    def by_index(self, part: slice) -> list[int]:
        """This form has the database walk back through time, and stop when it has enough."""
        return self._ids(self._here, part)

    def _ids(self, here: Q, part: slice) -> list[int]:
        found = self._among(Forecast.objects.filter(here)).order_by(MADE_AT.desc(), "-id")
        return list(found.values_list("pk", flat=True)[part])


def placed(question: Question) -> Row:
    """Where a row about this question belongs."""
    return {
        "competition": question.competition.slug,
        "match_id": question.fixture and question.fixture.external_id,
        "match": question.title,
        "supplied_times": scoping.supplies_times(question.competition),
        "credit": credit_of(question),
    }


def standalone_rows(ids: list[int]) -> list[Row]:
    forecasts = Forecast.everything.filter(pk__in=id_list(ids))  # the records leave hidden ones out
    questions = Question.objects.filter(pk__in=set(forecasts.values_list("question", flat=True)))
    places = {each.pk: placed(each) for each in questions.select_related(*PLACED)}
    rows = {row["id"]: row for row in forecast_rows(forecasts, load_questions(questions))}
    return [rows[pk] | places[rows[pk]["question"]] for pk in ids if pk in rows]


class ForecastList(PublicView):
    @operation("list_forecasts", shapes.ForecastPage, ForecastQuery)
    def get(self, request: Request) -> Response:
        """Forecasts, newest first, late ones included. `since` and `until` apply to `made_at`."""
        asked = ForecastQuery.of(request)
        questions = Question.objects.filter(
            matching(asked, season="fixture__season", match_id="fixture__external_id"),
            competition__in=scoping.listed(asked),
        )
        wanted = matching(asked, market="market", since="made__gte", until="made__lt")
        if "entrant" in asked:  # with a join, SQLite would read every entrant's forecasts
            wanted &= Q(entrant__in=list(Entrant.objects.filter(slug=asked["entrant"])))
        return paged(request, asked, Newest(questions, wanted), standalone_rows)


class ForecastDetail(PublicView):
    @operation(
        "forecast", shapes.Forecast, in_path("id", "The forecast's `id`.", int), errors=[404]
    )
    def get(self, request: Request, id: str) -> Response:
        """One forecast."""
        known = Forecast.objects.filter(pk=int(id))
        found = standalone_rows(list(known.values_list("pk", flat=True)))
        if not found:
            raise Http404("There is no such forecast.")
        return Response(found[0])
