"""Standings, and comparisons between entrants."""

from typing import Literal

from brier_cup.leaderboard.api.shapes.common import Earlier, Marked, Named, Scoped, Shape, Sourced
from brier_cup.leaderboard.api.shapes.matches import Match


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


class Official(Comparison):
    """The verdict that the pages show: `alpha` is 0.05 over the number of entrants with a gap."""

    level: bool
    """The gap is under 0.0001 either way, which is a tie."""


class ClosingValue(Shape):
    """Mean of entry odds × the closing line's probability − 1, over its bets. Positive is better.

    It assumes that the closing line is right, and never sets the rank.
    """

    n: int
    """Bets. Those on one event count once."""
    mean: float | None
    low: float | None
    high: float | None
    verdict: Literal["ahead", "behind", "undecided"]
    untimed: int
    """Bets at a price with no true time, which flatters a forecast made after it was collected."""
    reason: Literal[
        "", "nothing_scored", "no_line", "assumed_time", "no_early_price", "other_source", "no_edge"
    ]
    """Where `n` is 0, the commonest cause."""
    why: str
    """`reason`, as a sentence."""
    caveats: str
    """What to say wherever the value is shown: its assumption, and any warning about `untimed`."""


class Standing(Sourced, Marked, Named):
    rank: int
    lab: str
    members: list[str]
    n: int
    skipped: int
    """Settled matches that an outside bot passed over after joining. Each is zero skill."""
    brier: float | None
    """The mean: 0 is perfect and 2 the worst."""
    halved_brier: float | None
    """Where every question is yes/no: half of `brier`, as ForecastBench and Metaculus print it."""
    skill: float | None
    """Σ skill / (n + skipped + 10), which sets the rank."""
    log_score: float | None
    """The mean of −ln p of what happened. Lower is better."""
    rps: float | None
    """The mean ranked probability score, from 0 to 1. Lower is better."""
    official: Official | None
    """`vs_market`, corrected for the number of entrants. Quote this one."""
    official_then: Official | None
    """The same for `vs_market_then`."""
    official_closing_value: ClosingValue | None
    """The early read: `closing_value`, corrected for the number of entrants. Quote this one."""
    closing_value: ClosingValue | None
    """As if it were the only entrant. Null for The Market."""
    against_earlier_price: Earlier
    repeats_price: bool
    """Every forecast is the line, give or take rounding. It never ranks above The Market."""
    vs_market: Comparison | None
    """As if it were the only entrant."""
    vs_market_then: Comparison | None
    """Against the line as it stood when each forecast was made."""
    earlier_prices: int | None
    """The Market's only: how many of its `n` lines are earlier prices, not closing ones."""
    coverage: float | None
    cost_usd: float | None


class Side(Marked, Named):
    """Means over the matches that both priced."""

    brier: float | None
    log_score: float | None
    rps: float | None
    is_lab: bool
    repeats_price: bool


class HeadToHead(Comparison, Scoped):
    """The mean of `a`'s Brier minus `b`'s. A negative gap and `ahead` favour `a`."""

    a: Side
    b: Side
    against_earlier_price: Earlier
    official: Official


class Board(Scoped):
    by: Literal["lab", "model"]
    stale: bool
    warnings: list[str]
    leaderboard: list[Standing]


class State(Board):
    match_count: int
    """Listed or not. `/api/matches` pages through them all."""
    matches: list[Match]
