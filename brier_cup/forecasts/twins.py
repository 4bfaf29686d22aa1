"""What a price-shown twin is shown: the line that would be The Market's, were the lock now."""

from brier_cup.fixtures_app.models import Fixture
from brier_cup.forecasts import prompts
from brier_cup.maths.record import QuestionRecord, Quote


def current_line(fixture: Fixture) -> Quote | None:
    """None while nothing prices the match's own market."""
    question = fixture.question
    if question is None:
        return None
    quotes = [line.quote for line in question.lines.filter(in_play=False)]
    record = QuestionRecord(question.pk, question.title, moves=question.moves(), quotes=quotes)
    line = record.locked_line()
    return line if line and line.prices(fixture.market) else None


def prompt(fixture: Fixture) -> str:
    line = current_line(fixture)
    if line is None:
        raise ValueError(f"{fixture} has no line, and a twin is never asked blind")
    return prompts.with_price(fixture, line)
