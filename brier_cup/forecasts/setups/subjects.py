"""A question as it stood at some time, in the words that a prompt needs.

Each kind of question makes its own `Subject`. Asking and replaying know nothing else about it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from brier_cup.fixtures_app.models import Fixture, Question
from brier_cup.maths.markets import OUTCOMES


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
    labels: Mapping[str, str] | None = None
    """By outcome, if a model answers by these and not by the outcomes' own names."""

    @property
    def answer_keys(self) -> list[str]:
        return list(self.labels.values() if self.labels else OUTCOMES[self.market])


def match(fixture: Fixture, question: Question, at: datetime) -> Subject:
    sport = fixture.competition.sport
    words = sport.opening, sport.tasks[fixture.market].text
    facts = sport.facts(fixture), sport.anonymous_facts(fixture)
    return Subject(question, fixture.market, at, *words, *facts, fixture)
