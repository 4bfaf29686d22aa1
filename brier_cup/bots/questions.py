"""What a bot may forecast, and what it has said so far."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import OuterRef, Q, QuerySet, Subquery

from brier_cup.bots.models import Bot
from brier_cup.core.db import database_now
from brier_cup.fixtures_app.models import Competition, Lock, Question
from brier_cup.fixtures_app.questions import lock_moves
from brier_cup.forecasts.models import Forecast
from brier_cup.forecasts.predict import open_fixtures
from brier_cup.maths.probabilities import market_of
from brier_cup.maths.record import beats_lock


@dataclass
class Said:
    """One bot's forecasts on one question."""

    count: int = 0
    standing: Forecast | None = None


def for_bots() -> QuerySet[Question]:
    """Open or not. Each has the `locks_at` in force."""
    last_lock = Lock.objects.filter(question=OuterRef("pk")).order_by("-id")[:1]
    return (
        Question.objects.filter(Q(fixture__isnull=False) | Q(competition__slug=Competition.ZERO))
        .exclude(competition__kind=Competition.Kind.ARCHIVE)
        .annotate(locks_at=Subquery(last_lock.values("locks_at")))
        .select_related("competition", "fixture")
        .order_by("locks_at", "id")
    )


def still_open() -> QuerySet[Question]:
    """Soonest lock first."""
    return for_bots().filter(
        Q(fixture=None) | Q(pk__in=open_fixtures().values("question")),
        pk__in=Lock.pending(database_now()).values("question"),
    )


def market_for(question: Question) -> str:
    return question.fixture.market if question.fixture else market_of(question.outcomes)


def said_by(bot: Bot, questions: Collection[int]) -> dict[int, Said]:
    """The one way past the hiding, and only to the bot's own forecasts."""
    own = Forecast.everything.filter(entrant=bot.entrant, question__in=questions)
    said, moves, last = {pk: Said() for pk in questions}, lock_moves(questions), {}
    for pk, question, made_at in own.order_by("id").values_list("pk", "question", "recorded_at"):
        said[question].count += 1
        if beats_lock(made_at, moves[question]):
            last[question] = pk
    for forecast in own.filter(pk__in=last.values()):
        said[forecast.question_id].standing = forecast
    return said
