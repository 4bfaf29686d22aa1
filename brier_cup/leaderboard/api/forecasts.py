"""Forecasts made for the lock. In-play ones never score, and are not among them."""

from django.db.models import QuerySet
from django.http import Http404
from rest_framework.request import Request
from rest_framework.response import Response

from brier_cup.fixtures_app.models import Market, Question
from brier_cup.forecasts.models import Forecast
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
from brier_cup.leaderboard.rows import Row
from brier_cup.settlement.record import MADE_AT, load_questions


class ForecastQuery(Scoped, Dated, Paged):
    entrant = text("A model's slug, or an imported name.")
    match_id = text("A match's `id`.")
    market = choice(Market.values)


def newest_first() -> QuerySet[Forecast]:
    of_matches = Forecast.objects.filter(question__fixture__isnull=False)
    return of_matches.alias(made=MADE_AT).order_by(MADE_AT.desc(), "-id")


def placed(question: Question) -> Row:
    """Where a row about this question belongs."""
    return {
        "competition": question.competition.slug,
        "match_id": question.fixture and question.fixture.external_id,
        "match": question.title,
        "supplied_times": scoping.supplies_times(question.competition),
    }


def standalone_rows(ids: list[int]) -> list[Row]:
    forecasts = Forecast.objects.filter(pk__in=ids)
    questions = Question.objects.filter(pk__in=set(forecasts.values_list("question", flat=True)))
    places = {each.pk: placed(each) for each in questions.select_related("competition", "fixture")}
    rows = {row["id"]: row for row in forecast_rows(forecasts, load_questions(questions))}
    return [rows[pk] | places[rows[pk]["question"]] for pk in ids if pk in rows]


class ForecastList(PublicView):
    @operation("list_forecasts", shapes.ForecastPage, ForecastQuery)
    def get(self, request: Request) -> Response:
        """Forecasts, newest first, late ones included. `since` and `until` apply to `made_at`."""
        asked = ForecastQuery.of(request)
        wanted = matching(
            asked,
            season="question__fixture__season",
            match_id="question__fixture__external_id",
            entrant="entrant__slug",
            market="market",
            since="made__gte",
            until="made__lt",
        )
        found = newest_first().filter(wanted, question__competition__in=scoping.listed(asked))
        return paged(request, asked, found.values_list("pk", flat=True), standalone_rows)


class ForecastDetail(PublicView):
    @operation(
        "forecast", shapes.Forecast, in_path("id", "The forecast's `id`.", int), errors=[404]
    )
    def get(self, request: Request, id: str) -> Response:
        """One forecast."""
        found = standalone_rows(
            list(newest_first().filter(pk=int(id)).values_list("pk", flat=True))
        )
        if not found:
            raise Http404("There is no such forecast.")
        return Response(found[0])
