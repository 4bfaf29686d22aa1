"""General questions."""

from datetime import date, datetime
from typing import Literal

from brier_cup.leaderboard.api.shapes.common import Credited, Page, Shape
from brier_cup.leaderboard.api.shapes.matches import MatchForecast


class QuestionPrice(Shape):
    """The last price before the lock, or the latest so far."""

    source: str
    probabilities: dict[str, float]
    made_at: datetime
    earlier: bool
    """It is over a day older than the lock, and so easier to beat than a closing price."""
    brier: float | None


class GeneralQuestion(Credited):
    """On a yes/no question, each `brier` is twice what ForecastBench and Metaculus print."""

    id: int
    competition: str
    text: str
    labels: dict[str, str]
    """Each outcome in words, by the key that probabilities use: `first`, `second` and so on."""
    criteria: str
    background: str
    event: str
    """Questions that share one count as one in a verdict."""
    source: str
    source_id: str
    question_set: str
    url: str
    """As its source gave it, unchecked."""
    resolution_date: date | None
    locks_at: datetime
    closes_at: datetime | None
    """Its scheduled close. No result counts before this."""
    state: Literal["open", "awaiting", "resolved"]
    outcome: str | None
    """A key of `labels`. Null until it resolves, and if it is void."""
    result: str | None
    """That outcome's label."""
    void: bool
    note: str
    held_result: str | None
    """The label of an outcome that came early, and counts from `closes_at`."""
    line: QuestionPrice | None
    forecasts: list[MatchForecast]
    """An outside bot's are left out until the lock."""


class GeneralQuestionPage(Page):
    results: list[GeneralQuestion]
