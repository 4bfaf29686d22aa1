"""Asking the roster now. The request only queues: a worker makes the calls."""

from django.http import Http404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from brier_cup.fixtures_app.models import Fixture
from brier_cup.forecasts import budget, roster
from brier_cup.forecasts.models import Purpose
from brier_cup.forecasts.predict import open_fixtures
from brier_cup.leaderboard.api import shapes
from brier_cup.leaderboard.api.base import StaffView
from brier_cup.leaderboard.api.errors import Conflict
from brier_cup.leaderboard.api.openapi import operation
from brier_cup.leaderboard.api.parameters import (
    Parameters,
)
from brier_cup.leaderboard.api.queueing import enqueue


class Prediction(Parameters):
    matchId = serializers.CharField(
        default=None,
        allow_null=True,
        max_length=120,
        help_text="ESPN's id. The match need not be inside its window.",
    )


def open_match(match_id: str) -> Fixture:
    if fixture := open_fixtures().filter(external_id=match_id).order_by("id").first():
        return fixture
    if not Fixture.objects.filter(external_id=match_id).exists():
        raise Http404("There is no such match.")
    raise Conflict(
        "This match is not open. One is open while it is scheduled for a known time that has not "
        "passed, both sides are known, and its competition is followed.",
        "match_not_open",
    )


def check_askable() -> None:
    if idle := roster.why_idle():
        raise Conflict(f"No model can be asked, because {idle}.", "no_key")
    if (reason := budget.spent_today().halts(Purpose.FORECAST)) and not roster.any_endpoint():
        raise Conflict(reason, "budget_spent")


def queue(fixture: Fixture | None) -> None:
    enqueue("predict", fixture.pk if fixture else None)


class Predict(StaffView):
    permissions = ("core.add_jobrun",)

    @operation(
        "predict",
        shapes.Queued,
        request=Prediction,
        status=202,
        errors=[400, 404, 409, 413, 415, 503],
        staff=True,
    )
    def post(self, request: Request) -> Response:
        """Queue forecasts for one match, or for all that are due. No model is asked twice."""
        match_id = Prediction.check(request.data)["matchId"]
        fixture = None if match_id is None else open_match(match_id)
        check_askable()
        queue(fixture)
        return Response({"queued": "predict", "matchId": match_id}, status=202)
