"""Matches, their forecasts, and the calls behind those."""

from datetime import datetime
from typing import Any, Literal

from brier_cup.fixtures_app.models import Status
from brier_cup.forecasts.models import Purpose
from brier_cup.leaderboard.api.shapes.common import (
    Credited,
    Market,
    Named,
    Outcome,
    Page,
    Shape,
    Sourced,
)


class Line(Shape):
    """The last line before the lock, or the latest so far."""

    source: str
    source_name: str
    """The source as the site words it, such as "Average closing odds (football-data.co.uk)"."""
    odds: dict[str, float]
    margin: float
    market: Market
    probabilities: dict[str, float]
    made_at: datetime


class MatchForecast(Named):
    id: int
    question: int
    market: str
    """On a match `regulation`, `advance` or `winner`, and otherwise such as `binary`."""
    probabilities: dict[str, float]
    rescaled_from: float | None
    """What the probabilities summed to as stated, if that was not 1."""
    rationale: str
    made_at: datetime
    supplied_time: bool
    witnessed_at: datetime | None
    """A timestamp authority's time for it, if that was before the lock. Simulated in the demo."""
    counted: bool
    """Its `made_at` beat the lock, it priced the sides that play, and it was not revised."""
    revised: bool
    """A later forecast by the same entrant stands in its place, as after a postponement."""
    late: bool
    priced_other_sides: str | None
    brier: float | None
    """Null until the match settles, and for a forecast that does not score."""
    call: int | None
    replay: bool
    """It was asked after the event. Its `made_at` is only the time that it was asked as of."""
    replayed_at: datetime | None
    """When a replay's call was really made."""


class Forecast(MatchForecast, Credited):
    competition: str
    match_id: str | None
    match: str


class ForecastPage(Page):
    results: list[Forecast]


class Verification(Shape):
    """How the result stands against the score that TxODDS committed to on Solana."""

    state: Literal["verified", "signed", "awaiting_proof", "not_provable", "conflict"]
    """`verified` is proved against the chain. `signed` has its record on chain, but the score rests
    on TxODDS's signature. A match in conflict is held out of the standings."""
    reason: str
    has_receipt: bool


class Match(Sourced):
    id: str
    """ESPN's id, or the one that an import gave it."""
    competition: str
    sport: str
    """Such as `soccer` or `basketball`."""
    season: int | None
    stage: str
    stage_name: str
    """The stage, with the league's name in place of a code such as E0."""
    kickoff: datetime
    locks_at: datetime | None
    home: str
    away: str
    market: Market
    status: Status
    clock: str
    home_score: int | None
    away_score: int | None
    home_score_90: int | None
    away_score_90: int | None
    home_shootout: int | None
    away_shootout: int | None
    result_90: Outcome | None
    """On the `winner` market, this and the two scores above include overtime."""
    advanced: Literal["home", "away"] | None
    winner: Literal["home", "away", "tie"] | None
    """By the final score, once settled. A tie voids the `winner` market."""
    ending: str
    """Such as "After overtime." Empty in football."""
    void: bool
    note: str
    line: Line | None
    live_line: Line | None
    """The latest price while the match is in play. It never scores."""
    verification: Verification | None
    """Null before the result, in an archive, and without TxLINE."""
    score_stale: bool
    """It is in play, and the feed has not shown it for a minute, so its score may be behind."""
    score_stale_since: datetime | None
    """When the feed last showed a stale score. Null while it is fresh, or if that is not known."""
    forecasts: list[MatchForecast]


class MatchPage(Page):
    results: list[Match]


class Call(Credited):
    id: int
    entrant: str
    competition: str | None
    match_id: str | None
    match: str | None
    purpose: Purpose
    recorded_at: datetime
    prompt: str
    parameters: dict[str, Any]
    outcome: Literal["answered", "malformed", "error"]
    error: str
    http_status: int | None
    reply: str
    """What the model wrote."""
    response: str
    """The whole body, less the account's id."""
    served_model: str
    served_unexpected: bool
    provider: str
    latency_ms: int
    cost_usd: float | None
    """Null is unknown."""
