"""Where a match's lock belongs. Call these with the fixture's row locked.

The rules are under "The lock" in docs/rules.md.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.dispatch import Signal

from brier_cup.fixtures_app.models import Competition, Fixture, Lock, Question, Status
from brier_cup.maths.record import CLOSED

LEAST_MOVE = timedelta(milliseconds=1)  # SQLite's trigger can tell no less

BEGAN_EARLY = "it began before its announced kickoff"
START_UNSEEN = "the feed did not show when it began, and an unrestricted entrant forecast meanwhile"
NOT_FOLLOWED = "its competition is not followed"

start_in_doubt = Signal()
"""Sent with `question` and `since`. A receiver lists when unrestricted entrants forecast since."""

_SEEMS_EARLY = "it seems to have begun early"
_NO_TIME = "its kickoff time is not known"
_WAITING = (Status.SCHEDULED, Status.POSTPONED, Status.CANCELLED)


@dataclass(frozen=True)
class Start:
    """Play began between these two times. Only a match still in play gives the first."""

    earliest: datetime | None
    latest: datetime


def by_the_clock(fixture: Fixture, seen_at: datetime, now: datetime, *, halted: bool) -> Start:
    """Of a match that a poll, sent at `seen_at`, has just shown under way or over."""
    least, most = fixture.competition.sport.elapsed(fixture)
    # An awarded match may not have been played at all, and the demo's clock runs fast.
    if fixture.status == Status.AWARDED or fixture.competition.kind == Competition.Kind.DEMO:
        least = 0
    earliest = None
    # A halted match can stand still for hours.
    if fixture.status == Status.IN_PLAY and most is not None and not halted:
        earliest = seen_at - timedelta(minutes=most)
    return Start(earliest, now - timedelta(minutes=least))


def move_lock(question: Question, fixture: Fixture, now: datetime, start: Start | None) -> None:
    """Append a lock, if the one in force is no longer right. `start` is from a poll of play."""
    lock = in_force(question)
    if lock and lock.final:
        announced = lock.scheduled_at if lock.reason == START_UNSEEN else lock.locks_at
        corrected = fixture.time_known and fixture.kickoff < announced
        if corrected and (to := _before_play(fixture, now)) <= lock.locks_at - LEAST_MOVE:
            append(question, fixture, to, _worded(fixture, BEGAN_EARLY), final=True)
    elif fixture.started:
        append(question, fixture, *_for_good(question, fixture, lock, now, start), final=True)
    else:
        _for_now(question, fixture, lock, now, start)


def in_force(question: Question) -> Lock | None:
    return question.locks.order_by("id").last()


def append(
    question: Question, fixture: Fixture, locks_at: datetime, reason: str, *, final: bool = False
) -> Lock:
    kickoff = max(fixture.kickoff, locks_at)  # a dummy time can be the earlier
    return question.locks.create(
        scheduled_at=kickoff, locks_at=locks_at, final=final, reason=reason
    )


def withdraw(question: Question, now: datetime, cause: str) -> None:
    """Put it on record that an open question is no longer offered, so nobody can skip it."""
    lock = in_force(question)
    if lock and lock.offers(now):
        question.locks.create(
            scheduled_at=lock.scheduled_at, locks_at=lock.locks_at, reason=CLOSED + cause
        )


def why_closed(fixture: Fixture) -> str:
    """Why a match that has not started takes no forecasts, apart from its lock having passed."""
    if fixture.status != Status.SCHEDULED:
        return f"its status is {fixture.status}"
    if not fixture.time_known:
        return _worded(fixture, _NO_TIME)
    return "" if fixture.competition.following else NOT_FOLLOWED


def _worded(fixture: Fixture, reason: str) -> str:
    return fixture.competition.sport.words.say(reason)


def _before_play(fixture: Fixture, now: datetime) -> datetime:
    """The lock of a match that began early: when last shown unstarted, or its true kickoff."""
    seen = fixture.unstarted_at or now
    return min(seen, fixture.kickoff) if fixture.time_known else seen


def _at_latest(
    fixture: Fixture, lock: Lock | None, now: datetime, start: Start | None
) -> tuple[datetime, bool]:
    """The lock of a match that may have begun, and whether it began early."""
    announced = lock.locks_at if lock else fixture.kickoff
    if lock and lock.reason == CLOSED + _worded(fixture, _NO_TIME) and fixture.unstarted_at:
        announced = max(announced, fixture.unstarted_at)  # a dummy time makes nothing late
    corrected = fixture.time_known and fixture.kickoff < announced
    if corrected or (start.latest if start else now) < announced:
        return min(announced, _before_play(fixture, now)), True
    return announced, False


def _for_now(
    question: Question, fixture: Fixture, lock: Lock | None, now: datetime, start: Start | None
) -> None:
    """Without evidence of play the lock stays movable, however firmly the question is closed."""
    locks_at, early = fixture.kickoff, False
    if fixture.status == Status.DELAYED:
        # It has not begun, which disproves any poll that said so. It closes when first delayed.
        since = lock.locks_at if lock and lock.reason == CLOSED + why_closed(fixture) else now
        locks_at = min(locks_at, since) if fixture.time_known else since
    elif fixture.status not in _WAITING:
        locks_at, early = _at_latest(fixture, lock, now, start)
    closed = why_closed(fixture) or ("its kickoff has passed" if locks_at <= now else "")
    if early and start:
        closed = _SEEMS_EARLY
    if lock is None:
        reason = "scheduled"
    elif lock.locks_at != locks_at or lock.offers(now) == bool(closed):
        reason = "open again" if lock.reason.startswith(CLOSED) else "kickoff moved"
    else:
        return
    append(question, fixture, locks_at, _worded(fixture, CLOSED + closed if closed else reason))


def _for_good(
    question: Question, fixture: Fixture, lock: Lock | None, now: datetime, start: Start | None
) -> tuple[datetime, str]:
    locks_at, early = _at_latest(fixture, lock, now, start)
    if early or (lock and lock.reason == CLOSED + _SEEMS_EARLY):
        reason = BEGAN_EARLY
    elif lock and locks_at != fixture.kickoff:
        reason = "it closed before kickoff, and did not open again"
    else:
        reason = "kickoff"
    found = [(locks_at, _worded(fixture, reason))]
    found += [(time, START_UNSEEN) for time in _unvouched(question, fixture, start)]
    # The feed may have changed a side since the match was locked.
    siblings = Lock.objects.filter(question__fixture=fixture, final=True)
    found += siblings.values_list("locks_at", "reason")
    return min(found, key=lambda each: each[0])


def _unvouched(question: Question, fixture: Fixture, start: Start | None) -> list[datetime]:
    """When those who could be watching forecast, with nothing to show that it was before play.

    After an outage, an early start can look just like a punctual one. The announced kickoff gets
    the benefit of that doubt, but not from an entrant that could have been watching the match.
    """
    if fixture.unstarted_at is None:
        return []
    vouched = max(fixture.unstarted_at, (start and start.earliest) or fixture.unstarted_at)
    answers: list[tuple[Any, Any]] = start_in_doubt.send(Question, question=question, since=vouched)
    return [time for _, times in answers for time in times]
