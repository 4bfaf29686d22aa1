"""Competitions and their chains."""

from datetime import datetime
from typing import Literal

from brier_cup.leaderboard.api.shapes.common import Credited, Page, Shape


class Competition(Credited):
    slug: str
    name: str
    kind: Literal["live", "archive", "demo"]
    family: str
    following: bool
    stale: bool
    window_hours: float
    seasons: list[int]
    matches: int
    questions: int
    """General ones, which are not about a match."""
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


class Chain(Credited):
    competition: str
    """A slug, `arena` or `brier-zero`."""
    name: str
    kind: Literal["live", "archive", "demo"]
    head: Head | None
    """Null before the first seal."""


class Record(Shape):
    demo: bool
    chains: list[Chain]
