"""Reads the facts into the plain values that the maths folds, in a fixed number of queries.

Times and JSON are read as text, since Django's own conversions would take most of the time.
"""

from datetime import datetime
from decimal import Decimal
from functools import cache
from sys import intern
from typing import Any

import orjson
from django.db.models import Model, Q, QuerySet, TextField
from django.db.models.functions import Cast

from brier_cup.core.db import id_list
from brier_cup.core.facts import MADE_AT, decimals
from brier_cup.fixtures_app.models import Competition, Lock, Question
from brier_cup.forecasts.models import Entrant, Forecast
from brier_cup.markets.models import Line
from brier_cup.maths.markets import OUTCOMES, posed_by
from brier_cup.maths.record import Entry, LockMove, QuestionRecord, Quote, Ruling
from brier_cup.settlement.models import Result
from brier_cup.settlement.verification import conflicts


def load_questions(questions: QuerySet[Question]) -> dict[int, QuestionRecord]:
    about = questions.values_list("pk", "title", "competition__kind", as_text("outcomes"), "event")
    records = {
        pk: QuestionRecord(
            pk,
            title,
            archived=kind == Competition.Kind.ARCHIVE,
            market=posed_by(orjson.loads(outcomes)).name,
            event=event,
        )
        for pk, title, kind, outcomes, event in about
    }
    if not records:
        return records
    ids = id_list(records)

    def facts(rows: QuerySet[Model], *columns: Any) -> list[tuple[Any, ...]]:
        # Sorted here, so that the database can give them straight from its index.
        return sorted(rows.filter(question__in=ids).values_list("pk", "question", *columns))

    # Results come first: whatever they settle was already locked and stored when they were read.
    for _, question, outcome, advanced in facts(Result.objects.all(), "outcome", "advanced"):
        records[question].ruling = Ruling(outcome, advanced or None) if outcome else None
    for pk in conflicts(Question.objects.filter(pk__in=ids)):
        records[pk].ruling = None

    times = map(as_text, ("scheduled_at", "locks_at", "recorded_at"))
    movable = set(records)
    for _, question, final, reason, *move in facts(Lock.objects.all(), "final", "reason", *times):
        scheduled_at, locks_at, recorded_at = map(_in_utc, move)
        records[question].moves.append(LockMove(scheduled_at, locks_at, recorded_at, reason))
        if final:
            movable.discard(question)

    about_line = (
        as_text("odds"),
        "source",
        as_text(MADE_AT),
        "prices_advance",
        Q(feed=Line.Feed.TXLINE),
    )
    lines = facts(Line.objects.filter(in_play=False), *about_line)
    for pk, question, stored, source, made_at, prices_advance, preferred in lines:
        record = records[question]
        odds = _by_outcome(stored, record.market)
        record.quotes.append(Quote(pk, odds, source, _in_utc(made_at), prices_advance, preferred))

    said = "entrant", "market", as_text("probabilities"), as_text(MADE_AT)
    # Nothing is hidden after a final lock, and the query is far simpler for not asking.
    forecasts = facts((Forecast.objects if movable else Forecast.everything).all(), *said)
    slugs = dict(Entrant.objects.values_list("pk", "slug"))
    stated = cache(_by_outcome)  # forecasters answer in whole percents, so the same few recur
    for pk, question, entrant, market, stored, made_at in forecasts:
        entry = Entry(pk, slugs[entrant], intern(market), stated(stored, market), _in_utc(made_at))
        records[question].entries.append(entry)
    return records


def as_text(column: Any) -> Cast:
    return Cast(column, TextField())


def _by_outcome(stored: str, market: str) -> dict[str, Decimal]:
    return decimals(orjson.loads(stored), OUTCOMES[market])


def _in_utc(time: str) -> datetime:
    """PostgreSQL writes the zone, and SQLite does not."""
    return datetime.fromisoformat(time if time[-3] == "+" else time + "Z")
