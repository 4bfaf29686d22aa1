"""What a bot sends and is answered, for the schema."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from brier_cup.bots.limits import LARGEST_BATCH
from brier_cup.forecasts.answers import LONGEST_RATIONALE
from brier_cup.leaderboard.api.shapes import Line, Page, Shape


class BotReceipt(Shape):
    id: int
    """The forecast's."""
    recorded_at: datetime
    """On the database's clock."""
    probabilities: dict[str, float]
    """Rescaled to sum to 1."""
    hash: str
    """As in the export's `forecast.jsonl`. It follows from `kind`, `id`, `salt` and `body`."""
    kind: Literal["forecast"]
    salt: str
    body: dict[str, Any]
    """The fact, as it is sealed."""


class OpenQuestion(Shape):
    id: int
    title: str
    competition: str
    """A slug. The operator's own questions are in `brier-zero`."""
    market: str
    outcomes: list[str]
    """The keys of a forecast's `probabilities`."""
    labels: dict[str, str]
    """What each outcome means."""
    criteria: str | None
    """How it will be resolved. Null for a match."""
    background: str | None
    """This and the next four are null but for a general question."""
    closes_at: datetime | None
    """Its scheduled close. No outcome counts before this."""
    url: str | None
    credit: str | None
    price: dict[str, float] | None
    """The Market's latest probabilities."""
    locks_at: datetime
    match_id: str | None
    stage: str | None
    home: str | None
    away: str | None
    line: Line | None
    """The latest. In a second leg its `market` can be `regulation` where the question's is not."""
    forecast: BotReceipt | None
    """This bot's last one."""
    forecasts_left: int


class OpenQuestionPage(Page):
    results: list[OpenQuestion]


class PostedForecast(Shape):
    question: int
    probabilities: dict[str, float]
    """One for each of the question's `outcomes`. A sum within 0.02 of 1 is rescaled."""
    rationale: str = Field("", max_length=LONGEST_RATIONALE)


class PostedBatch(Shape):
    forecasts: list[PostedForecast] = Field(max_length=LARGEST_BATCH)


class ItemProblem(Shape):
    code: Literal["late", "closed", "unknown", "malformed", "duplicate", "too_many_revisions"]
    message: str


class ItemResult(Shape):
    """It has a `receipt` or an `error`, never both."""

    question: int | None
    receipt: BotReceipt | None
    error: ItemProblem | None


class BatchResult(Shape):
    entrant: str
    accepted: int
    refused: int
    results: list[ItemResult]
    """One for each item, in the order sent."""
