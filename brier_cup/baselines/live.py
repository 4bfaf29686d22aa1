"""The seated baselines' forecasts, made whenever `predict` runs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from brier_cup.baselines import entrants, history
from brier_cup.baselines.forecasters import Learner, Opinion, Pairing
from brier_cup.core.db import database_now, take_turn
from brier_cup.core.jobs import Report
from brier_cup.core.text import counted
from brier_cup.fixtures_app.models import Competition, Fixture, Question
from brier_cup.forecasts.models import Entrant, Forecast
from brier_cup.maths.averaging import pooled_mean
from brier_cup.maths.field import plays
from brier_cup.maths.played import Played
from brier_cup.maths.record import Entry
from brier_cup.settlement.archive.bulk import append_all
from brier_cup.settlement.loading import load_questions
from brier_cup.settlement.possible import decides_a_tie

WORTH_REVISING = Decimal("0.01")
"""Every result moves every rating a little, and each revision is kept for ever."""


def roster_models() -> set[str]:
    on_roster = Entrant.objects.filter(kind=Entrant.Kind.MODEL, archive=None)
    return set(on_roster.values_list("slug", flat=True))


def roster_average(
    standing: Mapping[tuple[str, str], Entry], market: str, models: set[str]
) -> Opinion | None:
    pooled = [
        e.probabilities for e in standing.values() if e.entrant in models and e.market == market
    ]
    if not pooled:
        return None
    rationale = f"The mean of {counted(len(pooled), 'roster model')}."
    return Opinion(market, pooled_mean(pooled), rationale)


@dataclass
class _Card:
    """Some matches of one competition, and what is known about them."""

    competition: Competition
    fixtures: Sequence[Fixture]

    @cached_property
    def finished(self) -> Mapping[int, Played]:
        return history.finished(self.competition)

    @cached_property
    def learner(self) -> Learner:
        return Learner(self.finished.values(), self.competition.sport.elo)

    @cached_property
    def standing(self) -> Mapping[int | None, Mapping[tuple[str, str], Entry]]:
        questions = Question.objects.filter(pk__in=[each.question_id for each in self.fixtures])
        return {pk: each.standing_entries() for pk, each in load_questions(questions).items()}

    @cached_property
    def models(self) -> set[str]:
        return roster_models()

    def opinion(self, slug: str, fixture: Fixture) -> Opinion | None:
        if slug == entrants.ROSTER_AVERAGE:
            return roster_average(self.standing[fixture.question_id], fixture.market, self.models)
        if not plays(slug, fixture.market):
            return None
        lead = 0
        if slug != entrants.COIN_FLIP and fixture.leg == 2 and decides_a_tie(fixture):
            first = fixture.first_leg()
            played = self.finished.get(first.pk) if first else None
            if not (played and played.goals):
                return None  # without the lead it would be pricing another question
            lead = played.goals[1] - played.goals[0]
        pairing = Pairing(fixture.home_id, fixture.away_id, fixture.market, lead, fixture.neutral)
        return self.learner.opinion(slug, pairing)

    def forecast(
        self, baseline: Entrant, fixture: Fixture, at: datetime | None = None
    ) -> Forecast | None:
        """None if it has nothing to say, or nothing new."""
        assert fixture.question_id
        opinion = self.opinion(baseline.slug, fixture)
        if opinion is None:
            return None
        if said := self.standing[fixture.question_id].get((baseline.slug, opinion.market)):
            moved = max(abs(p - said.probabilities[k]) for k, p in opinion.probabilities.items())
            if not moved or (moved < WORTH_REVISING and baseline.slug != entrants.ROSTER_AVERAGE):
                return None
        return opinion.forecast(baseline, fixture.question_id, at)


def forecast(fixtures: QuerySet[Fixture], report: Report) -> int:
    """Count the forecasts stored. Safe to repeat and to race, and it reports instead of raising."""
    stored = 0
    with _reported("The baselines", report):
        seated = list(entrants.live().filter(active=True))
        due = Competition.objects.filter(pk__in=fixtures.values("competition"))
        for competition in due.order_by("id") if seated else ():
            with _reported(f"The baselines in {competition.slug}", report):
                stored += _forecast_in(competition, fixtures, seated, report)
    return stored


@transaction.atomic
def _forecast_in(
    competition: Competition, fixtures: QuerySet[Fixture], seated: Sequence[Entrant], report: Report
) -> int:
    # Everything is read after this, so a slower run cannot store an older opinion over a newer.
    take_turn(f"baselines {competition.slug}")
    card = _Card(competition, list(fixtures.filter(competition=competition).order_by("kickoff")))
    card.learner.move_to(database_now())
    stored = 0
    for baseline in seated:
        with _reported(f"{baseline.slug} in {competition.slug}", report), transaction.atomic():
            new = [made for each in card.fixtures if (made := card.forecast(baseline, each))]
            append_all(Forecast, iter(new))
            stored += len(new)
    return stored


@contextmanager
def _reported(who: str, report: Report) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the models must still be asked
        report.fail(f"{who}: stopped by {type(error).__name__}: {error}")


_first_pass: ContextVar[tuple[Report, int] | None] = ContextVar("first_pass", default=None)


def on_predicting(*, fixtures: QuerySet[Fixture], report: Report, **_: Any) -> None:
    """The models' summary is written between a run's two signals, so ours waits for the second."""
    stored, earlier = forecast(fixtures, report), _first_pass.get()
    if not earlier or earlier[0] is not report:
        _first_pass.set((report, stored))
    elif total := earlier[1] + stored:
        report.summary = f"Baselines: stored {counted(total, 'forecast')}. Models: {report.summary}"


def replay(competition: Competition, asked_before: timedelta) -> None:
    """The demo's history: what each baseline would have said that long before each kickoff."""
    seated = list(entrants.live().filter(active=True))
    fixtures = competition.fixtures.filter(question__isnull=False).order_by("kickoff")
    card, new = _Card(competition, list(fixtures)), []
    for fixture in card.fixtures:
        at = fixture.kickoff - asked_before
        card.learner.move_to(at, before=at - competition.sport.longest)
        new += [made for each in seated if (made := card.forecast(each, fixture, at))]
    append_all(Forecast, iter(new))
