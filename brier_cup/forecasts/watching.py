"""Forecasts that could have been made while watching the match. See docs/rules.md."""

from datetime import datetime
from typing import Any

from brier_cup.fixtures_app.models import Question
from brier_cup.forecasts.models import Forecast
from brier_cup.maths.field import UNRESTRICTED


def unrestricted_since(question: Question, since: datetime, **_: Any) -> list[datetime]:
    made = Forecast.everything.filter(question=question, recorded_at__gte=since)
    return [
        each.recorded_at
        for each in made.prefetch_related("entrant__setups")
        if each.entrant.sees == UNRESTRICTED
    ]
