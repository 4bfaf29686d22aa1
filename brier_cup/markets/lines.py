"""Storing lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal

from brier_cup.core.db import database_now
from brier_cup.core.facts import exact
from brier_cup.core.text import storable
from brier_cup.fixtures_app.models import Fixture, Question
from brier_cup.markets.models import Line
from brier_cup.maths.odds import Odds
from brier_cup.maths.probabilities import DRAW, PLACES, normalise

# A steady TxLINE price is stored again now and then, or it would pass for a feed gone silent.
RESTATE, RESTATE_IN_PLAY = timedelta(hours=3), timedelta(seconds=90)
LONGEST_NAME = 200
LEAST_CHANCE = Decimal("1e-9")
"""A line is odds, and a price of 0 has none."""


def record_line(
    fixture: Fixture,
    feed: str,
    source: str,
    odds: Odds,
    *,
    in_play: bool = False,
    at: datetime | None = None,
) -> Line | None:
    """Store a line that says something new. A pre-match line needs an open question."""
    question = fixture.question
    if question is None:
        return None
    last = question.lines.filter(feed=feed, in_play=in_play).order_by("id").last()
    if last and (last.source, last.prices) == (source, odds):
        age = (at or database_now()) - last.made_at
        if feed != Line.Feed.TXLINE or age < (RESTATE_IN_PLAY if in_play else RESTATE):
            return None
    # Kept, a late line would hide the same price from a lock that moves later.
    if not in_play and (at or database_now()) >= question.moves()[-1].locks_at:
        return None
    first_leg = fixture.first_leg()
    starts_level = fixture.leg != 2 or bool(first_leg and first_leg.outcome_90 == DRAW)
    return Line.objects.create(
        question=question,
        feed=feed,
        source=source,
        odds=exact(odds),
        in_play=in_play,
        minute=fixture.minute if in_play else None,
        prices_advance=starts_level,
        supplied_at=at,
    )


@dataclass(frozen=True, slots=True)
class Price:
    """Of a question that is no match."""

    chances: Sequence[Decimal]
    """One for each outcome. Of two, the first's alone will do."""
    quoted_by: str
    at: datetime | None = None
    """None in a live competition, where the database stamps it."""

    def line(self, question_id: int | None, outcomes: int, feed: str) -> Line:
        """Unsaved. Raises `ValueError` with the cause."""
        chances, places = list(self.chances), PLACES[:outcomes]
        if len(chances) == 1 and outcomes == 2:
            chances.append(1 - chances[0])
        if len(chances) != outcomes:
            raise ValueError(f"the price needs a probability for each of {outcomes} outcomes")
        fair = normalise(dict(zip(places, chances, strict=True)), places)
        odds = {name: 1 / min(max(p, LEAST_CHANCE), 1 - LEAST_CHANCE) for name, p in fair.items()}
        quoted = {"source": storable(self.quoted_by)[:LONGEST_NAME], "supplied_at": self.at}
        return Line(question_id=question_id, feed=feed, odds=exact(odds), **quoted)


def reprice(question: Question, price: Price, feed: str) -> Line | None:
    """Store a price that has moved. The caller sees to it that the question is open."""
    line = price.line(question.pk, len(question.outcomes), feed)
    last = question.lines.order_by("id").last()
    if last and last.prices == line.prices:
        return None
    line.save()
    return line
