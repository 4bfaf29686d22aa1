"""What the API answers, for the schema. The rows are built elsewhere, and tests hold them to it."""

from datetime import date, datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from brier_cup.fixtures_app.models import Status
from brier_cup.forecasts.models import Purpose

Market = Literal["regulation", "advance"]
Outcome = Literal["home", "draw", "away"]
Sees = Annotated[
    Literal["blind", "price", "unrestricted"],
    Field(description="What it could see: no odds, the line, or whatever it liked."),
]
Kind = Literal["model", "twin", "bot", "baseline", "imported", "reference", "claim", "market"]


class Shape(BaseModel):
    model_config = ConfigDict(
        use_attribute_docstrings=True, field_title_generator=lambda name, _: name
    )


class Problem(Shape):
    status: int
    code: str
    """Stable, for programs."""
    message: str
    """For people."""
    parameter: str = Field(default_factory=str)
    """The one at fault, if any."""


class Error(Shape):
    error: Problem


class Page(Shape):
    count: int
    """Of all pages together."""
    next: str | None
    previous: str | None


class Sourced(Shape):
    supplied_times: bool
    """True in an archive or the demo, whose times the database did not stamp."""


class Health(Shape):
    status: Literal["ok"]
    version: str
    demo: bool
    stale_feeds: list[str]


class Competition(Sourced):
    slug: str
    name: str
    kind: Literal["live", "archive", "demo"]
    following: bool
    stale: bool
    window_hours: float
    seasons: list[int]
    matches: int
    provenance: str


class CompetitionPage(Page):
    results: list[Competition]


class Head(Shape):
    """A chain's newest seal."""

    number: int
    hash: str
    sealed_at: datetime
    timestamped_at: datetime | None
    """Of the chain's newest timestamp, which may be on an earlier seal."""
    unstamped: int
    """How many seals no timestamp covers yet."""


class Chain(Sourced):
    competition: str
    """A slug, `arena` or `brier-zero`."""
    name: str
    kind: Literal["live", "archive", "demo"]
    head: Head | None
    """Null before the first seal."""


class Record(Shape):
    demo: bool
    chains: list[Chain]


class Line(Shape):
    """The last line before the lock, or the latest so far."""

    source: str
    odds: dict[str, float]
    margin: float
    market: Market
    probabilities: dict[str, float]
    made_at: datetime


class MatchForecast(Shape):
    id: int
    question: int
    entrant: str
    name: str
    kind: Kind
    sees: Sees
    market: Market
    probabilities: dict[str, float]
    rationale: str
    made_at: datetime
    supplied_time: bool
    witnessed_at: datetime | None
    """A timestamp authority's time for it, if that was before the lock. Simulated in the demo."""
    counted: bool
    """It beat the lock, and priced the sides that play."""
    late: bool
    priced_other_sides: str | None
    brier: float | None
    """Null until the match settles, and for a forecast that does not score."""
    call: int | None


class Forecast(MatchForecast, Sourced):
    competition: str
    match_id: str | None
    match: str


class ForecastPage(Page):
    results: list[Forecast]


class Verification(Shape):
    """How the result stands against the score that TxODDS committed to on Solana."""

    state: Literal["verified", "awaiting_proof", "not_provable", "conflict"]
    """A match in conflict is held out of the standings."""
    reason: str
    has_receipt: bool


class Match(Sourced):
    id: str
    """ESPN's id, or the one that an import gave it."""
    competition: str
    season: int | None
    stage: str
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
    advanced: Literal["home", "away"] | None
    void: bool
    note: str
    line: Line | None
    live_line: Line | None
    """The latest price while the match is in play. It never scores."""
    verification: Verification | None
    """Null before the result, in an archive, and without TxLINE."""
    forecasts: list[MatchForecast]


class MatchPage(Page):
    results: list[Match]


class Comparison(Shape):
    """Mean Brier minus The Market's, on the matches both priced. Negative is better."""

    n: int
    gap: float | None
    se: float | None
    low: float | None
    high: float | None
    verdict: Literal["ahead", "behind", "undecided"]
    deviation: float | None
    """Of one observation, as used for `low` and `high`."""
    alpha: float
    """The chance of a false verdict that the range allows, however often one looks."""
    matches_needed: int | None
    """Roughly how many more an undecided gap would need. Null if none up to 100,000 would do."""


class CalibrationPoint(Shape):
    """`count` stated probabilities from `low` to `high`, with mean `forecast`."""

    low: float
    high: float
    forecast: float
    observed: float
    """The share of them that happened."""
    count: int


class Calibration(Shape):
    """The CORP reliability diagram. Mean Brier = miscalibration − discrimination + uncertainty."""

    n: int
    points: list[CalibrationPoint]
    miscalibration: float | None
    discrimination: float | None
    uncertainty: float | None


class Blend(Shape):
    """The entrant mixed with The Market, by a weight fitted only on earlier matches."""

    n: int
    weight: float | None
    """The entrant's share in the latest match's blend."""
    brier: float | None
    vs_market: Comparison


class Standing(Sourced):
    rank: int
    entrant: str
    name: str
    lab: str
    kind: Kind
    sees: Sees
    members: list[str]
    n: int
    skipped: int
    """Settled matches that an outside bot passed over after joining. Each is zero skill."""
    brier: float | None
    """The mean: 0 is perfect and 2 the worst."""
    skill: float | None
    """Σ skill / (n + skipped + 10), which sets the rank."""
    log_score: float | None
    """The mean of −ln p of what happened. Lower is better."""
    rps: float | None
    """The mean ranked probability score, from 0 to 1. Lower is better."""
    vs_market: Comparison | None
    vs_market_then: Comparison | None
    """Against the line as it stood when each forecast was made."""
    earlier_prices: int | None
    """The Market's only: how many of its `n` lines are earlier prices, not closing ones."""
    coverage: float | None
    cost_usd: float | None


class Scoped(Sourced):
    demo: bool
    competition: str | None
    """Null is every competition that is not an archive."""
    season: int | None


class Side(Shape):
    """Means over the matches that both priced."""

    entrant: str
    name: str
    sees: Sees
    brier: float | None
    log_score: float | None
    rps: float | None


class HeadToHead(Comparison, Scoped):
    """The mean of `a`'s Brier minus `b`'s. A negative gap and `ahead` favour `a`."""

    a: Side
    b: Side


class Board(Scoped):
    by: Literal["lab", "model"]
    stale: bool
    warnings: list[str]
    leaderboard: list[Standing]


class State(Board):
    match_count: int
    """Listed or not. `/api/matches` pages through them all."""
    matches: list[Match]


class Bet(Sourced):
    entrant: str
    competition: str
    match_id: str | None
    match: str
    question: int
    kickoff: datetime
    market: Market
    outcome: Outcome
    pick: Outcome | None
    probability: float | None
    odds: float | None
    edge: float | None
    margin: float | None
    stake: float
    result: Literal["win", "loss", "no bet"]
    pnl: float
    bankroll_after: float
    reason: str
    """Why there was no bet."""


class BetPage(Page):
    results: list[Bet]


class Luck(Shape):
    """Where the same bets end if The Market is right: nine times in ten, from `low` to `high`."""

    low: float
    median: float
    high: float
    percentile: float
    """The share of replays, from 0 to 1, that ended below the real bankroll."""


class Bankroll(Shape):
    bankroll: float
    bets: int
    wins: int
    luck: Luck | None
    """Null before the first bet."""


class Stint(Shape):
    """One spell in a lab's seat. In an archive it starts with the entrant's first forecast."""

    entrant: str
    name: str
    joined_at: datetime
    retired_at: datetime | None
    replaces: str | None


class CupModel(Scoped):
    entrant: str
    name: str
    lab: str
    kind: Kind
    sees: Sees
    active: bool
    """Holds its lab's seat now."""
    lineage: list[Stint]
    standing: Standing | None
    lab_standing: Standing | None
    calibration: Calibration | None
    blend: Blend | None
    bankroll: Bankroll | None
    recent_forecasts: list[Forecast]


class Call(Sourced):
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


class Session(Shape):
    username: str
    csrf_token: str
    """Send it as `X-CSRFToken` with each write."""


class QueuedJob(Shape):
    queued: str
    """The job."""


class Queued(QueuedJob):
    matchId: str | None


class Run(Shape):
    """How a job ended. Runs in a row that end the same way share one entry."""

    id: int
    job: str
    subject: str
    started_at: datetime
    finished_at: datetime
    repeats: int
    ok: bool
    summary: str
    problems: str


class RunPage(Page):
    results: list[Run]


class Budget(Shape):
    limit_usd: float
    spent_today_usd: float
    in_play_today_usd: float
    halted: str | None
    """Why some calls are not being made."""


class ArenaBudget(Shape):
    """The week starts on Sunday at 00:00 UTC."""

    limit_usd: float
    spent_this_week_usd: float
    halted: str | None
    """Why the Arena's calls are not being made."""


class Stats(Shape):
    counts: dict[str, int]
    budget: Budget
    arena_budget: ArenaBudget
    warnings: list[str]
    jobs: list[Run]


class DayCost(Shape):
    day: date
    model: str
    calls: int
    failures: int
    unknown_costs: int
    cost_usd: float
    charged_usd: float
    """What the budget counts, estimates included."""


class Costs(Shape):
    days: int
    cost_usd: float
    charged_usd: float
    budget: Budget
    arena_budget: ArenaBudget
    by_day_and_model: list[DayCost]
