"""The geometry of the forest plot and the reliability diagram, in percentages like `charts`."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import floor, log10, sqrt

from brier_cup.leaderboard import marks
from brier_cup.leaderboard.charts import Tick, round_steps
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.templatetags.cup import signed
from brier_cup.maths.verdict import FEWEST_FOR_A_VERDICT

PADDING = 0.08


@dataclass(frozen=True)
class Whisker:
    row: Row
    at: float
    low: float
    high: float
    """An end at 0 or 100 runs off the plot."""


@dataclass(frozen=True)
class Forest:
    whiskers: list[Whisker]
    zero: float
    ticks: Sequence[Tick] = ()

    @property
    def against(self) -> str:
        return marks.all_against(each.row for each in self.whiskers)


def forest(gaps: Sequence[Row]) -> Forest | None:
    """Takes comparisons that each have a `name` and a gap."""
    if not gaps:
        return None
    # A newcomer's vast range would squash everyone else's, so it may run off the plot.
    scaled = [row for row in gaps if row["n"] >= FEWEST_FOR_A_VERDICT] or gaps
    ends = [row[end] or 0 for row in scaled for end in ("low", "high")]
    values = [0, *ends, *(row["gap"] for row in gaps)]
    room = (max(values) - min(values) or 1) * PADDING
    left, right = min(values) - room, max(values) + room

    def across(value: float | None, unbounded: float = 0) -> float:
        if value is None:
            return unbounded
        return round(min(max(100 * (value - left) / (right - left), 0), 100), 2)

    whiskers = [
        Whisker(row, across(row["gap"]), across(row["low"]), across(row["high"], 100))
        for row in gaps
    ]
    steps = round_steps(left, right)
    places = max(0, -floor(log10(steps[1] - steps[0]) + 1e-9))
    ticks = [Tick(across(each), signed(each, places)) for each in steps if left <= each <= right]
    return Forest(whiskers, across(0), ticks)


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    radius: float


@dataclass(frozen=True)
class Diagram:
    path: str
    dots: list[Dot]
    ticks: Sequence[int] = (0, 25, 50, 75, 100)


def reliability_diagram(points: Sequence[Row]) -> Diagram:
    """Level across each step and straight between steps, with a dot that grows with its count."""
    most = max((point["count"] for point in points), default=1)
    corners, dots = [], []
    for point in points:
        y = round(100 * (1 - point["observed"]), 2)
        corners += [f"{100 * point[end]:.2f} {y}" for end in ("low", "high")]
        radius = round(2 + 5 * sqrt(point["count"] / most), 1)
        dots.append(Dot(round(100 * point["forecast"], 2), y, radius))
    return Diagram("M" + "L".join(corners), dots)
