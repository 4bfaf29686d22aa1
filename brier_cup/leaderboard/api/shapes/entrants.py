"""One entrant's record in the Cup."""

from datetime import date, datetime

from brier_cup.leaderboard.api.shapes.bets import Bankroll
from brier_cup.leaderboard.api.shapes.common import Marked, Named, Scoped, Shape
from brier_cup.leaderboard.api.shapes.matches import Forecast
from brier_cup.leaderboard.api.shapes.standings import Comparison, Official, Standing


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
    official: Official


class Stint(Shape):
    """One spell in a lab's seat. In an archive it starts with the entrant's first forecast."""

    entrant: str
    name: str
    joined_at: datetime
    retired_at: datetime | None
    replaces: str | None


class Setup(Shape):
    """How a model is asked."""

    content: str
    """The setup's file as TOML, less its name, address and key."""
    knows_until: date | None
    """The last day that the model can have seen."""


class CupModel(Scoped, Marked, Named):
    lab: str
    active: bool
    """Holds its lab's seat now."""
    setup: Setup | None
    lineage: list[Stint]
    standing: Standing | None
    lab_standing: Standing | None
    calibration: Calibration | None
    blend: Blend | None
    bankroll: Bankroll | None
    recent_forecasts: list[Forecast]
