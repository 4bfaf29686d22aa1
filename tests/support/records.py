"""Questions as the maths takes them, with no database."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal as D

from brier_cup.maths.probabilities import OUTCOMES
from brier_cup.maths.record import Entry, LockMove, QuestionRecord, Quote, Ruling

THREE = OUTCOMES["regulation"]
NOON = datetime(2026, 6, 1, 12, tzinfo=UTC)


def three(*values):
    return {name: D(str(value)) for name, value in zip(THREE, values, strict=True)}


def at(minutes):
    return NOON + timedelta(minutes=minutes)


def question(number, chances, odds, outcome):
    return QuestionRecord(
        number,
        "A v B",
        moves=[LockMove(at(number), at(number), at(-99))],
        quotes=[Quote(number, odds, "book", at(-1))] if odds else [],
        entries=[Entry(number, "me", "regulation", chances, at(-1))],
        ruling=Ruling(outcome),
    )
