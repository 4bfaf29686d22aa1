"""The scored forecasts that are due, and have not been made."""

from collections.abc import Iterator, Sequence

from django.db.models import QuerySet

from brier_cup.core.db import database_now
from brier_cup.fixtures_app.models import Fixture, Question
from brier_cup.forecasts.families import asked
from brier_cup.forecasts.models import Entrant, Forecast
from brier_cup.forecasts.predict import is_asked
from brier_cup.forecasts.setups.asking import Asker


def missing_forecasts(
    fixtures: QuerySet[Fixture], expected: Sequence[Entrant]
) -> Iterator[tuple[Fixture, list[Entrant]]]:
    """A forecast from before a postponement is no answer, and a twin needs a line."""
    if not expected:
        return
    stored = Forecast.objects.filter(question__current_for__in=fixtures, entrant__in=expected)
    made = set(stored.values_list("question", "entrant", "asking"))
    for fixture in fixtures.order_by("kickoff", "id"):
        missing = [
            each
            for each in expected
            if (fixture.question_id, each.pk, fixture.postponements) not in made
            and is_asked(each, fixture)
        ]
        if missing:
            yield fixture, missing


def missing_answers(
    questions: QuerySet[Question], expected: Sequence[Entrant]
) -> Iterator[tuple[Question, Entrant]]:
    """The same, for questions that are no matches."""
    stored = Forecast.objects.filter(question__in=questions, entrant__in=expected)
    made, now, asker = set(stored.values_list("question", "entrant")), database_now(), Asker()
    for question in questions:
        subject = asked(question).subject(question, now)
        for each in expected:
            if (question.pk, each.pk) not in made and not asker.lacks(each, subject):
                yield question, each
