"""What a bot may forecast, and what it has said so far."""

from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import QuerySet

from brier_cup.bots.models import Bot
from brier_cup.fixtures_app.families import FAMILIES, with_trait
from brier_cup.fixtures_app.models import Competition, Lock, Question
from brier_cup.fixtures_app.questions import lock_moves
from brier_cup.forecasts.models import Forecast
from brier_cup.maths.markets import posed_by
from brier_cup.maths.record import beats_lock


@dataclass
class Said:
    """One bot's forecasts on one question."""

    count: int = 0
    standing: Forecast | None = None


def for_bots() -> QuerySet[Question]:
    """Open or not. Each has the `locks_at` in force."""
    return (
        Question.objects.filter(competition__family__in=with_trait("open_to_bots"))
        .exclude(competition__kind=Competition.Kind.ARCHIVE)
        .annotate(locks_at=Lock.time_in_force())
        .select_related("competition", "fixture")
        .order_by("locks_at", "id")
    )


def may_play(slug: str) -> bool:
    """A built-in competition is known before its first question."""
    built_in = (each for each in FAMILIES.values() if each.slug == slug and each.open_to_bots)
    return any(built_in) or Competition.objects.filter(slug=slug).exists()


def still_open() -> QuerySet[Question]:
    """Soonest lock first."""
    return for_bots().filter(pk__in=Question.still_open())


def market_for(question: Question) -> str:
    return question.fixture.market if question.fixture else posed_by(question.outcomes).name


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
