"""Reads the facts into the plain values that the maths folds, in a fixed number of queries."""

from datetime import datetime
from typing import Any

from django.db.models import Model, Q, QuerySet, TextField
from django.db.models.functions import Cast
from pydantic_core import from_json

from brier_cup.core.facts import MADE_AT, decimals
from brier_cup.fixtures_app.models import Competition, Lock, Question
from brier_cup.forecasts.models import Forecast
from brier_cup.markets.models import Line
from brier_cup.maths.probabilities import OUTCOMES, market_of
from brier_cup.maths.record import Entry, LockMove, QuestionRecord, Quote, Ruling
from brier_cup.settlement.models import Result
from brier_cup.settlement.verification import conflicts


def load_questions(questions: QuerySet[Question]) -> dict[int, QuestionRecord]:
    records = {
        pk: QuestionRecord(
            pk,
            title,
            archived=kind == Competition.Kind.ARCHIVE,
            market=market_of(outcomes),
            event=event,
        )
        for pk, title, kind, outcomes, event in questions.values_list(
            "pk", "title", "competition__kind", "outcomes", "event"
        )
    }

    def facts(rows: QuerySet[Model], *columns: Any) -> list[tuple[Any, ...]]:
        found = rows.filter(question__in=questions).order_by("id").values_list("question", *columns)
        # A question posed since the first query waits for the next reading.
        return [(records[row[0]], *row[1:]) for row in found if row[0] in records]

    # Results come first: whatever they settle was already locked and stored when they were read.
    for record, outcome, advanced in facts(Result.objects.all(), "outcome", "advanced"):
        record.ruling = Ruling(outcome, advanced or None) if outcome else None
    for pk in conflicts(questions).keys() & records.keys():
        records[pk].ruling = None
    for record, *move in facts(Lock.objects.all(), "scheduled_at", "locks_at", "recorded_at"):
        record.moves.append(LockMove(*move))
    lines = Line.objects.filter(in_play=False)
    about_line = "source", MADE_AT, "prices_advance", Q(feed=Line.Feed.TXLINE)
    for record, pk, odds, *about in facts(lines, "pk", "odds", *about_line):
        record.quotes.append(Quote(pk, decimals(odds, OUTCOMES[record.market]), *about))
    # As text, since Django's own conversions would take a third of the time of a large record.
    as_text = Cast("probabilities", TextField()), Cast(MADE_AT, TextField())
    for record, pk, entrant, market, stored, made_at in facts(
        Forecast.objects.all(), "pk", "entrant__slug", "market", *as_text
    ):
        probabilities = decimals(from_json(stored), OUTCOMES[market])
        record.entries.append(Entry(pk, entrant, market, probabilities, _in_utc(made_at)))
    return records


def _in_utc(time: str) -> datetime:
    """PostgreSQL writes the zone, and SQLite does not."""
    return datetime.fromisoformat(time if time.endswith("+00") else time + "Z")
