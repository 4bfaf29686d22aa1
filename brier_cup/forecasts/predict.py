"""The scored forecasts: each roster model and twin, once, before the lock."""

from datetime import datetime, timedelta
from functools import partial

from django.db.models import Q, QuerySet
from django.dispatch import Signal

from brier_cup.core.db import database_now
from brier_cup.core.jobs import Progress, Report, logged, quietly
from brier_cup.fixtures_app import sync
from brier_cup.fixtures_app.models import Competition, Fixture, Question, Status
from brier_cup.forecasts import prompts, roster, twins
from brier_cup.forecasts.answers import read_forecast
from brier_cup.forecasts.attempts import Errand
from brier_cup.forecasts.models import Entrant, Forecast, ModelCall, Purpose
from brier_cup.forecasts.runner import closed_errands, resting_errands, run_errands

NO_REST_WITHIN = timedelta(hours=2)

predicting = Signal()
"""Sent with `fixtures` and `report`, before the models are asked and again afterwards."""
matches_done = Signal()
"""Sent last, with `report`: other questions come after the matches, for time and for money."""


def open_fixtures() -> QuerySet[Fixture]:
    """Matches that can still be forecast. A postponed match's date is often a dummy."""
    return Fixture.objects.filter(
        question__isnull=False,
        competition__following=True,
        status=Status.SCHEDULED,
        started=False,
        time_known=True,
        kickoff__gt=database_now(),
    )


def errand_for(
    fixture: Fixture, question: Question, entrant: Entrant, at: datetime | None = None
) -> Errand:
    """A twin's needs a line. Only the demo's history passes `at`."""
    asking = fixture.postponements
    is_twin = entrant.kind == Entrant.Kind.TWIN

    def wanted() -> bool:
        still_open = open_fixtures().filter(question=question, postponements=asking).exists()
        seated = Entrant.objects.filter(pk=entrant.pk, active=True).exists()
        answers = Forecast.everything.filter(question=question, entrant=entrant, asking=asking)
        return still_open and seated and not answers.exists()

    return Errand(
        key=f"forecast:{question.pk}:{entrant.pk}:{asking}",
        label=f"{entrant.slug} on {question}",
        entrant=entrant,
        question=question,
        purpose=Purpose.FORECAST,
        prompt=twins.prompt(fixture) if is_twin else prompts.before_kickoff(fixture),
        wanted=wanted,
        read=partial(read_forecast, market=fixture.market),
        keep=lambda call, stated: Forecast.everything.create(
            question=question,
            entrant=entrant,
            call=call,
            asking=asking,
            supplied_at=at,
            **stated.fields(),
        ),
    )


def due_fixtures(fixture_id: int | None = None) -> QuerySet[Fixture]:
    """A match asked for by id need not be inside its window."""
    now, asked = database_now(), Q(pk=fixture_id)
    if fixture_id is None:
        for competition in sync.followed():
            asked |= Q(competition=competition, kickoff__lte=now + competition.window)
    return open_fixtures().filter(asked).select_related("competition", "home", "away", "question")


def due_askings(competition: Competition) -> set[tuple[int | None, int]]:
    """Each question inside the window, with its postponements: a model answers each pair once."""
    within = Q(competition=competition, kickoff__lte=database_now() + competition.window)
    return set(open_fixtures().filter(within).values_list("question", "postponements"))


def due(fixture_id: int | None = None, *, scheduled: bool = False) -> list[Errand]:
    """Soonest lock first."""
    now, chosen = database_now(), due_fixtures(fixture_id)
    calls = ModelCall.objects.filter(question__current_for__in=chosen)
    closed = closed_errands(calls)
    if scheduled:  # near the lock, every run tries
        closed |= resting_errands(
            calls.filter(question__current_for__kickoff__gt=now + NO_REST_WITHIN)
        )
    blind, everyone = roster.active(), roster.active(twins=True)
    errands = (
        errand_for(fixture, fixture.question, entrant)
        for fixture in chosen.order_by("kickoff", "id")
        for entrant in (everyone if everyone != blind and twins.current_line(fixture) else blind)
        if fixture.question
    )
    return [errand for errand in errands if errand.key not in closed]


def predict(
    fixture_id: int | None = None, progress: Progress = quietly, *, scheduled: bool = False
) -> Report:
    """A `scheduled` run lets failing errands rest. One that a person asked for tries them all."""
    with logged("predict", progress=progress) as report:
        predicting.send(Fixture, fixtures=due_fixtures(fixture_id), report=report)
        run_errands(due(fixture_id, scheduled=scheduled), report)
        predicting.send(Fixture, fixtures=due_fixtures(fixture_id), report=report)
        matches_done.send(Fixture, report=report)
    return report
