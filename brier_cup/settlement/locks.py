"""The operator's word on when a match began. Scores are derived, so they all follow."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import transaction

from brier_cup.core.db import database_now
from brier_cup.core.errors import Refused
from brier_cup.core.periods import read_moment
from brier_cup.core.tables import iso
from brier_cup.core.text import counted, storable
from brier_cup.fixtures_app import locking
from brier_cup.fixtures_app.models import Competition, Fixture
from brier_cup.forecasts.models import Forecast
from brier_cup.maths.record import BY_OPERATOR, beats_lock

LONGEST_REASON = 180
FURTHEST = timedelta(days=7)


@dataclass(frozen=True)
class Moved:
    fixture: Fixture
    to: datetime
    made_late: int | None
    """How many forecasts. None if the lock was there already."""

    def __str__(self) -> str:
        if self.made_late is None:
            return f"{self.fixture} is already locked at {iso(self.to)}."
        late = counted(self.made_late, "forecast")
        return f"{self.fixture} is locked at {iso(self.to)}, which makes {late} late."


def read_time(text: str) -> datetime:
    """A date alone is refused, as its midnight is hardly ever meant."""
    try:
        if ":" in text:
            return read_moment(text)
    except ValueError:
        pass
    raise Refused(f"{text[:60]!r} is not a date and time such as 2026-06-11T15:00Z.")


@transaction.atomic
def move_earlier(fixture: Fixture, to: datetime, *, reason: str) -> Moved:
    """Lock a match for good at an earlier time. Safe to repeat, and to race."""
    reason = " ".join(storable(reason).split())
    if not 0 < len(reason) <= LONGEST_REASON:
        raise Refused(f"Give a reason of up to {LONGEST_REASON} characters. It is public.")
    fixture = Fixture.objects.select_for_update().get(pk=fixture.pk)
    if fixture.competition.kind == Competition.Kind.ARCHIVE:
        raise Refused(f"{fixture} is in an archive, whose locks stay as they were imported.")
    question = fixture.question
    if question is None or (lock := locking.in_force(question)) is None:
        raise Refused(f"{fixture} still has a placeholder side, so it has no lock.")
    if lock.final and abs(to - lock.locks_at) < locking.LEAST_MOVE:
        return Moved(fixture, to, None)
    if to > lock.locks_at:
        raise Refused(f"{fixture} locks at {iso(lock.locks_at)}, and that can only move earlier.")
    if to > database_now():
        raise Refused(f"{iso(to)} is still to come. Give the time at which play began, in UTC.")
    if lock.locks_at - to > FURTHEST:
        raise Refused(
            f"{iso(to)} is over {FURTHEST.days} days before the lock, {iso(lock.locks_at)}. "
            "A move cannot be undone, so check the date. If it is right, move in steps."
        )

    before = question.moves()
    locking.append(question, fixture, to, BY_OPERATOR + reason, final=True)
    fixture.started = True
    fixture.save(update_fields=["started"])
    forecasts = Forecast.everything.filter(question=question).only("supplied_at", "recorded_at")
    late = sum(each.made_at >= to and beats_lock(each.made_at, before) for each in forecasts)
    return Moved(fixture, to, late)
