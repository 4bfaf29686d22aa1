"""Health, sessions, jobs and spending."""

from datetime import date, datetime
from typing import Literal

from brier_cup.leaderboard.api.shapes.common import Page, Shape


class Health(Shape):
    status: Literal["ok"]
    version: str
    demo: bool
    stale_feeds: list[str]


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
