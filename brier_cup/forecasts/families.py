"""How a family's questions are put to the models."""

from collections.abc import Collection, Sequence
from datetime import datetime
from functools import partial

from brier_cup.fixtures_app.families import Family
from brier_cup.fixtures_app.models import Question
from brier_cup.forecasts.attempts import Errand
from brier_cup.forecasts.models import Entrant, Forecast, Purpose
from brier_cup.forecasts.setups import subjects
from brier_cup.forecasts.setups.asking import Asker

RELATED = "competition", "fixture__competition", "fixture__home", "fixture__away"
"""What to select with a question that is to be asked."""


class Asked(Family):
    """With a `subject`, a family gets `predict`, twins, setups and `replay`."""

    noun = "forecast"
    """For the job's summary."""

    def subject(self, question: Question, at: datetime) -> subjects.Subject:
        raise NotImplementedError

    def errands(
        self,
        question: Question,
        entrants: Sequence[Entrant],
        asker: Asker,
        now: datetime,
        closed: Collection[str],
    ) -> list[Errand]:
        ask = partial(errands_about, self.subject(question, now), asker, closed=closed)
        return [errand for entrant in entrants for errand in ask(entrant)]


class Matches(Asked):
    def subject(self, question: Question, at: datetime) -> subjects.Subject:
        assert question.fixture
        return subjects.match(question.fixture, question, at)


def asked(question: Question) -> Asked:
    family = question.competition.traits
    assert isinstance(family, Asked)
    return family


def errands_about(
    subject: subjects.Subject,
    asker: Asker,
    entrant: Entrant,
    *,
    backdated: bool = False,
    closed: Collection[str] = (),
) -> list[Errand]:
    """An entrant answers once, and again after each postponement."""
    question, match = subject.question, subject.fixture
    asking = match.postponements if match else 0

    def wanted() -> bool:
        same = Question.still_open().filter(pk=question.pk)
        still_open = (same.filter(fixture__postponements=asking) if match else same).exists()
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
