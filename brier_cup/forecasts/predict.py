"""The scored forecasts: each roster model, twin and setup, once, before the lock."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.dispatch import Signal

from brier_cup.core.db import database_now
from brier_cup.core.jobs import Progress, Report, logged, quietly
from brier_cup.fixtures_app import sync
from brier_cup.fixtures_app.models import Competition, Fixture, Question, Status
from brier_cup.forecasts import roster
from brier_cup.forecasts.attempts import Errand
from brier_cup.forecasts.models import Entrant, Forecast, ModelCall, Purpose
from brier_cup.forecasts.runner import closed_errands, resting_errands, run_errands
from brier_cup.forecasts.setups import subjects
from brier_cup.forecasts.setups.asking import Asker, spec_of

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


def is_asked(entrant: Entrant, fixture: Fixture) -> bool:
    """Not while its briefings lack something, as a twin's lacks a line."""
    if not (fixture.question and spec_of(entrant).briefing):
        return True
    return not Asker().lacks(entrant, subjects.match(fixture, fixture.question, database_now()))


def _errands(
    asker: Asker,
    fixture: Fixture,
    subject: subjects.Subject,
    entrant: Entrant,
    *,
    backdated: bool = False,
    closed: Collection[str] = (),
) -> list[Errand]:
    question, asking = subject.question, fixture.postponements

    def wanted() -> bool:
        still_open = open_fixtures().filter(question=question, postponements=asking).exists()
        seated = Entrant.objects.filter(pk=entrant.pk, active=True).exists()
        answers = Forecast.everything.filter(question=question, entrant=entrant, asking=asking)
        return still_open and seated and not answers.exists()

    return asker.errands(
        entrant,
        subject,
        purpose=Purpose.FORECAST,
        wanted=wanted,
        asking=asking,
        backdated=backdated,
        closed=closed,
    )


def errand_for(
    fixture: Fixture,
    question: Question,
    entrant: Entrant,
    at: datetime | None = None,
    asker: Asker | None = None,
) -> Errand:
    """The first sample's. A twin's needs a line. Only the demo's history passes `at`."""
    subject = subjects.match(fixture, question, at or database_now())
    for errand in _errands(asker or Asker(), fixture, subject, entrant, backdated=bool(at)):
        return errand
    raise ValueError(f"{fixture} lacks what {entrant.slug} is shown, and it is never asked blind")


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
    asker, everyone, errands = Asker(), roster.active(twins=True), []
    for fixture in chosen.order_by("kickoff", "id"):
        if fixture.question:
            subject = subjects.match(fixture, fixture.question, now)
            for entrant in everyone:
                errands += _errands(asker, fixture, subject, entrant, closed=closed)
    return errands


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
