"""Storing a batch of forecasts. Each item stands or falls alone."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from brier_cup.bots import limits, questions, reading
from brier_cup.bots.models import Bot
from brier_cup.bots.reading import Rejected
from brier_cup.core.db import database_now
from brier_cup.core.errors import Refused
from brier_cup.core.tables import iso
from brier_cup.fixtures_app.locking import why_closed
from brier_cup.fixtures_app.models import Fixture, Question, Status
from brier_cup.fixtures_app.questions import lock_moves
from brier_cup.forecasts.models import Forecast
from brier_cup.maths.record import beats_lock


class Revoked(Refused):
    pass


@dataclass
class Fate:
    """Of one item. It has a forecast that counts, or a rejection."""

    question: int | None = None
    forecast: Forecast | None = None
    rejection: Rejected | None = None


@transaction.atomic
def store(bot: Bot, items: Sequence[Any]) -> list[Fate]:
    # The row lock also runs one bot's batches in turn, so that none slips past its limit.
    if not Bot.objects.select_for_update().filter(pk=bot.pk, token_hash=bot.token_hash):
        raise Revoked("The token was revoked while the batch was on its way.")
    fates = list(map(_Batch(bot, items).judge, items))
    accepted = [each.forecast for each in fates if each.forecast is not None]
    Forecast.everything.bulk_create([each for each in accepted if each.pk is None])
    # Only the stamp decides, and a lock may have passed or moved since the questions were read.
    moves = lock_moves([each.question_id for each in accepted])
    for fate in fates:
        made = fate.forecast
        if made and not beats_lock(made.recorded_at, moves[made.question_id]):
            cause = f"The database stamped it {made.recorded_at.isoformat()}, not before the lock."
            fate.forecast = None
            fate.rejection = Rejected("late", f"{cause} It is kept, and does not count.")
    return fates


def _is_on_hold(match: Fixture) -> bool:
    """Its date says nothing about whether it has begun."""
    on_schedule = match.status == Status.SCHEDULED and match.time_known
    return not (match.started or on_schedule or match.status == Status.IN_PLAY)


class _Batch:
    def __init__(self, bot: Bot, items: Sequence[Any]) -> None:
        named = set()
        for item in items:
            with suppress(Rejected):
                named.add(reading.question_id(item))
        self.bot = bot
        self.open = set(questions.still_open().filter(pk__in=named).values_list("pk", flat=True))
        self.known = questions.for_bots().in_bulk(named)
        self.said = questions.said_by(bot, self.open)
        self.now = database_now()
        self.answered: set[int] = set()

    def judge(self, item: Any) -> Fate:
        fate = Fate()
        try:
            fate.question = reading.question_id(item)
            fate.forecast = self._forecast(fate.question, item)
            self.answered.add(fate.question)
        except Rejected as rejection:
            fate.rejection = rejection
        return fate

    def _forecast(self, pk: int, item: dict[str, Any]) -> Forecast:
        if pk not in self.known:
            raise Rejected("unknown", f"There is no question {pk} for bots. See /api/questions.")
        question, said = self.known[pk], self.said.get(pk)
        if said is None:
            raise self._why_closed(question)
        stated = reading.stated(item, questions.market_for(question))
        if pk in self.answered:
            raise Rejected("duplicate", "An earlier item of this batch answers this question.")
        last = said.standing
        if last and (last.chances, last.rationale) == (stated.probabilities, stated.rationale):
            return last  # so a bot that never got its answer can safely post again
        if said.count >= limits.FORECASTS_PER_QUESTION:
            limit = f"A bot has {limits.FORECASTS_PER_QUESTION} forecasts for each question."
            raise Rejected("too_many_revisions", f"{limit} Its last one stands.")
        return Forecast(
            question=question,
            entrant=self.bot.entrant,
            salt=secrets.token_hex(16),
            **stated.fields(),
        )

    def _why_closed(self, question: Question) -> Rejected:
        match, locks_at = question.fixture, question.locks_at  # type: ignore[attr-defined]
        if match and match.question_id != question.pk:
            cause = "its sides have changed, so it is asked under a new id"
        elif match is None or (locks_at <= self.now and not _is_on_hold(match)):
            return Rejected("late", f"The question locked at {iso(locks_at)}.")
        else:
            cause = why_closed(match) or "it has only just reopened"
        noun = match.competition.sport.words.match
        return Rejected("closed", f"The {noun} takes no forecasts now: {cause}.")
