"""What a price-shown twin is shown: the `price` briefing, as it would be now."""

from brier_cup.core.db import database_now
from brier_cup.fixtures_app.models import Fixture
from brier_cup.forecasts import prompts
from brier_cup.forecasts.setups import briefings, subjects
from brier_cup.maths.record import Quote


def current_line(fixture: Fixture) -> Quote | None:
    """None while nothing prices the match's own market."""
    if fixture.question is None:
        return None
    return briefings.line_of(subjects.match(fixture, fixture.question, database_now()))


def prompt(fixture: Fixture) -> str:
    line = current_line(fixture)
    if line is None:
        raise ValueError(f"{fixture} has no line, and a twin is never asked blind")
    return prompts.with_price(fixture, line)
