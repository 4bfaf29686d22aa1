"""Bets and bankrolls."""

from datetime import datetime
from typing import Literal

from brier_cup.leaderboard.api.shapes.common import Credited, Marked, Market, Outcome, Page, Shape


class Bet(Credited, Marked):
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
