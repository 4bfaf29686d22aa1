"""Posing a match's question, and moving and reading locks."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from django.db.models import OuterRef, Subquery

from brier_cup.core.db import database_now
from brier_cup.fixtures_app import locking
from brier_cup.fixtures_app.models import Competition, Fixture, Lock, Question
from brier_cup.maths.record import LockMove

_AS_IMPORTED = "kickoff, as imported"


def pose(
    fixture: Fixture, *, now: datetime | None = None, start: locking.Start | None = None
) -> Question | None:
    """Bring a saved fixture's question and lock up to date. Call it with the row locked."""
    question, now = None, now or database_now()
    if not (fixture.home.placeholder or fixture.away.placeholder):
        question, _ = Question.objects.get_or_create(
            fixture=fixture, home=fixture.home, away=fixture.away, defaults=_wording(fixture)
        )
        if fixture.competition.kind != Competition.Kind.ARCHIVE:
            locking.move_lock(question, fixture, now, start)
        elif not question.locks.filter(final=True).exists():
            reason = fixture.competition.sport.words.say(_AS_IMPORTED)
            locking.append(question, fixture, fixture.kickoff, reason, final=True)
    if fixture.question_id != (question and question.pk):
        if fixture.question:
            locking.withdraw(fixture.question, now, "its sides have changed")
        fixture.question = question
        fixture.save(update_fields=["question"])
    return question


def pose_imported(archive: Competition, fixtures: Sequence[Fixture]) -> None:
    """`pose` in bulk, for an archive's newly saved fixtures."""
    questions = Question.objects.bulk_create(
        (Question(fixture=f, home=f.home, away=f.away, **_wording(f)) for f in fixtures),
        batch_size=1000,
    )
    locks, reason = [], archive.sport.words.say(_AS_IMPORTED)
    for fixture, question in zip(fixtures, questions, strict=True):
        fixture.question = question
        times = {"scheduled_at": fixture.kickoff, "locks_at": fixture.kickoff}
        locks.append(Lock(question=question, final=True, reason=reason, **times))
    Lock.objects.bulk_create(locks, batch_size=1000)
    its_question = Question.objects.filter(fixture=OuterRef("pk")).values("pk")
    archive.fixtures.filter(question=None).update(question=Subquery(its_question))


def lock_for_good(question: Question, now: datetime, *, if_early: str = "") -> None:
    """Make final the lock of a question that is no match. One still open closes at `now`."""
    lock = question.locks.latest("id")
    if not lock.final:
        question.locks.create(
            scheduled_at=lock.scheduled_at,
            locks_at=min(now, lock.locks_at),
            final=True,
            reason=if_early if now < lock.locks_at else lock.reason,
        )


def lock_moves(questions: Iterable[int]) -> dict[int, list[LockMove]]:
    """`Question.moves` for many questions, in one query."""
    moves: dict[int, list[LockMove]] = {}
    locks = Lock.objects.filter(question__in=questions).order_by("id")
    for pk, *move in locks.values_list("question", *Lock.MOVE):
        moves.setdefault(pk, []).append(LockMove(*move))
    return moves


def _wording(fixture: Fixture) -> dict[str, object]:
    return {
        "competition": fixture.competition,
        "title": str(fixture),
        "outcomes": fixture.market_type.posed.outcomes,
    }
