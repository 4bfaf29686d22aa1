"""The scored forecasts: each roster model, twin and setup, once, before the lock."""

from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.dispatch import Signal

from brier_cup.core.db import database_now
from brier_cup.core.jobs import Progress, Report, logged, quietly
from brier_cup.fixtures_app import sync
from brier_cup.fixtures_app.families import FAMILIES
from brier_cup.fixtures_app.models import Competition, Fixture, Lock, Question
from brier_cup.forecasts import roster
from brier_cup.forecasts.attempts import Errand
from brier_cup.forecasts.families import RELATED, Asked, Matches, asked, errands_about
from brier_cup.forecasts.models import Entrant, ModelCall
from brier_cup.forecasts.runner import closed_errands, resting_errands, run_errands
from brier_cup.forecasts.setups import subjects
from brier_cup.forecasts.setups.asking import Asker, spec_of

NO_REST_WITHIN = timedelta(hours=2)

predicting = Signal()
"""Sent with `fixtures` and `report`, before the models are asked and again afterwards."""
matches_done = Signal()
"""Sent last, with `report`."""


def open_fixtures() -> QuerySet[Fixture]:
    return Fixture.objects.filter(question__in=Question.still_open())


def is_asked(entrant: Entrant, fixture: Fixture) -> bool:
    """Not while its briefings lack something, as a twin's lacks a line."""
    if not (fixture.question and spec_of(entrant).briefing):
        return True
    return not Asker().lacks(entrant, subjects.match(fixture, fixture.question, database_now()))


def errand_for(
    fixture: Fixture,
    question: Question,
    entrant: Entrant,
    at: datetime | None = None,
    asker: Asker | None = None,
) -> Errand:
    """The first sample's. A twin's needs a line. Only the demo's history passes `at`."""
    subject = subjects.match(fixture, question, at or database_now())
    for errand in errands_about(subject, asker or Asker(), entrant, backdated=bool(at)):
        return errand
    raise ValueError(f"{fixture} lacks what {entrant.slug} is shown, and it is never asked blind")


def due_fixtures(fixture_id: int | None = None) -> QuerySet[Fixture]:
    """A match asked for by id need not be inside its window."""
    now, chosen = database_now(), Q(pk=fixture_id)
    if fixture_id is None:
        for competition in sync.followed():
            chosen |= Q(competition=competition, kickoff__lte=now + competition.window)
    return open_fixtures().filter(chosen).select_related("competition", "home", "away", "question")


def due_askings(competition: Competition) -> set[tuple[int | None, int]]:
    """Each question inside the window, with its postponements: a model answers each pair once."""
    within = Q(competition=competition, kickoff__lte=database_now() + competition.window)
    return set(open_fixtures().filter(within).values_list("question", "postponements"))


def errands_due(questions: QuerySet[Question], *, scheduled: bool) -> list[Errand]:
    """For open questions of any family, soonest lock first."""
    now, calls = database_now(), ModelCall.objects.filter(question__in=questions)
    closed = closed_errands(calls)
    if scheduled:  # near the lock, every run tries
        distant = Lock.pending(now + NO_REST_WITHIN).values("question")
        closed |= resting_errands(calls.filter(question__in=distant))
    asker, everyone, errands = Asker(), roster.active(twins=True), []
    for each in questions.select_related(*RELATED).order_by(Lock.time_in_force(), "fixture", "pk"):
        errands += asked(each).errands(each, everyone, asker, now, closed)
    return errands


def due(fixture_id: int | None = None, *, scheduled: bool = False) -> list[Errand]:
    """The matches of every sport."""
    matches = Question.objects.filter(current_for__in=due_fixtures(fixture_id))
    return errands_due(matches, scheduled=scheduled)


def ask_next(family: Asked, report: Report, *, scheduled: bool) -> None:
    """It adds to the summary, if anything is due."""
    questions = Question.still_open().filter(competition__family=family.name)
    if errands := errands_due(questions, scheduled=scheduled):
        before = report.summary
        run_errands(errands, report, family.noun)
        report.summary = before if report.summary in before else f"{before} {report.summary}"


def predict(
    fixture_id: int | None = None, progress: Progress = quietly, *, scheduled: bool = False
) -> Report:
    """A `scheduled` run lets failing errands rest. One that a person asked for tries them all."""
    with logged("predict", progress=progress) as report:
        predicting.send(Fixture, fixtures=due_fixtures(fixture_id), report=report)
        run_errands(due(fixture_id, scheduled=scheduled), report)
        predicting.send(Fixture, fixtures=due_fixtures(fixture_id), report=report)
        # Other questions come after the matches, for time and for money.
        for family in FAMILIES.values():
            if isinstance(family, Asked) and not isinstance(family, Matches):
                ask_next(family, report, scheduled=scheduled)
        matches_done.send(Fixture, report=report)
    return report
