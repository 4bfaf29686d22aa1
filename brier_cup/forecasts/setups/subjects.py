"""A question as it stood at some time, in the words that a prompt needs.

Each kind of question makes its own `Subject`. Asking and replaying know nothing else about it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from brier_cup.fixtures_app.models import Fixture, Question
from brier_cup.forecasts import prompts


@dataclass(frozen=True)
class Subject:
    question: Question
    market: str
    at: datetime
    """When the forecast is made. Nothing that became known later may reach the prompt."""
    opening: str
    task: str
    facts: Mapping[str, str]
    anonymous_facts: Mapping[str, str]
    fixture: Fixture | None = None


def match(fixture: Fixture, question: Question, at: datetime) -> Subject:
    facts = prompts.about(fixture)
    anonymous = {"Leg": facts["Leg"], "Home": prompts.HOME_SIDE, "Away": prompts.AWAY_SIDE}
    if first := fixture.first_leg():
        score = f"{first.home_score}-{first.away_score}"
        anonymous["First leg"] = f"{prompts.AWAY_SIDE} {score} {prompts.HOME_SIDE}"
    task = prompts.task(fixture.market)
    return Subject(question, fixture.market, at, prompts.OPENING, task, facts, anonymous, fixture)
