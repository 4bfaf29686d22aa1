"""The geometry of charts. Positions are percentages, so text stays legible at any width."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from math import ceil, floor, log10

import numpy as np

from brier_cup.maths.columns import Array

Point = tuple[float, float]

MOST_POINTS = 400
LABEL_GAP = 5.5
MARK_GAP, MARK_ROWS = 8, 3
STYLES = 10


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point]
    market: bool = False
    reference: bool = False


@dataclass(frozen=True)
class Tick:
    at: float
    label: str
    title: str = ""
    kind: str = ""
    row: int = 0
    """How far a mark is lifted, to clear the marks just before it."""


@dataclass
class Curve:
    name: str
    style: str
    path: str
    end: Point
    end_value: str
    label_y: float


@dataclass
class Chart:
    title: str
    curves: list[Curve]
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    baseline: float | None
    marks: list[Tick] = field(default_factory=list)

    @property
    def scatter(self) -> bool:
        """Is each curve only a dot?"""
        return not any(set(each.path) & set("LH") for each in self.curves)


@dataclass(frozen=True)
class Bar:
    name: str
    label: str
    x: float
    width: float
    kind: str


@dataclass(frozen=True)
class Bars:
    title: str
    bars: list[Bar]
    zero: float


def bar_chart(
    title: str, values: Sequence[tuple[str, float]], show: Callable[[float], str]
) -> Bars | None:
    """Bars that grow from zero, to the left for a negative value."""
    if not values:
        return None
    numbers = [0, *(value for _, value in values)]
    low, scale = min(numbers), 100 / (max(numbers) - min(numbers) or 1)
    bars = [
        Bar(
            name,
            show(value),
            round((min(value, 0) - low) * scale, 2),
            round(abs(value) * scale, 2),
            "down" if value < 0 else "",
        )
        for name, value in values
    ]
    return Bars(title, bars, round(-low * scale, 2))


def round_steps(low: float, high: float) -> list[float]:
    """About five round values that enclose a range."""
    if high - low < 1e-9:
        low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
    unit = 10.0 ** floor(log10((high - low) / 5))
    step = next(unit * size for size in (1, 2, 5, 10) if (high - low) / (unit * size) <= 5)
    return [n * step for n in range(floor(low / step + 1e-9), ceil(high / step - 1e-9) + 1)]


def thinned(xs: Array, ys: Array) -> list[Point]:
    """As many points as a curve draws: the last, and each stretch's highest and lowest."""
    kept = np.arange(len(xs))
    if len(xs) > MOST_POINTS:
        size = ceil(len(xs) / (MOST_POINTS // 2 - 2))
        stretches = np.pad(ys, (0, -len(ys) % size), mode="edge").reshape(-1, size)
        extremes = kept[::size] + np.array([stretches.argmin(1), stretches.argmax(1)])
        kept = np.union1d(extremes, [0, len(xs) - 1])
    return list(zip(xs[kept].tolist(), ys[kept].tolist(), strict=True))


def date_ticks(times: Sequence[datetime]) -> list[Tick]:
    """For an axis that counts matches, with the first at 1, so that breaks take up no room."""
    if not times:
        return []
    form = "%b %Y" if (times[-1] - times[0]).days > 200 else "%d %b"
    places = sorted({round((len(times) - 1) * share) for share in (0.05, 0.5, 0.95)})
    dated = {times[n].astimezone(UTC).strftime(form).lstrip("0"): n + 1 for n in reversed(places)}
    return [Tick(at, label) for label, at in dated.items()]


def time_ticks(times: Sequence[datetime]) -> list[Tick]:
    """For an axis of timestamps, labelled in UTC."""
    if not times:
        return []
    first, length = min(times).astimezone(UTC), max(times) - min(times)
    form = "%H:%M" if length <= timedelta(days=2) else "%b %Y" if length.days > 200 else "%-d %b"
    places = (first + length * share for share in (0.92, 0.5, 0.08))
    if length > timedelta(days=2):  # a date's label belongs at its midnight
        midnights = (at.replace(hour=0, minute=0, second=0, microsecond=0) for at in places)
        places = (at if at >= first else at + timedelta(days=1) for at in midnights)
    named = {at.strftime(form): at.timestamp() for at in places}
    return [Tick(at, label) for label, at in named.items()]


def line_chart(
    title: str,
    series: Sequence[Series],
    *,
    x_ticks: Sequence[Tick],
    show: Callable[[float], str],
    baseline: float | None = None,
    y_range: Point | None = None,
    marks: Sequence[Tick] = (),
    stepped: bool = False,
) -> Chart | None:
    series = [each for each in series if each.points]
    if not series:
        return None
    xs = [x for each in series for x, _ in each.points] + [each.at for each in (*x_ticks, *marks)]
    ys = [y for each in series for _, y in each.points]
    steps = round_steps(*(y_range or (min(ys), max(ys))))

    def across(x: float) -> float:
        return round(100 * (x - min_x) / (max_x - min_x or 1), 2)

    def down(y: float) -> float:
        return round(100 * (steps[-1] - y) / (steps[-1] - steps[0]), 2)

    min_x, max_x = min(xs), max(xs)
    curves = []
    for n, each in enumerate(series):
        kept = [*each.points[: -1 : ceil(len(each.points) / MOST_POINTS)], each.points[-1]]
        shares = (np.array(kept) - (min_x, steps[-1])) / (max_x - min_x or 1, steps[0] - steps[-1])
        (x, y), *rest = placed = [(x, y) for x, y in ((100 * shares).round(2) + 0.0).tolist()]
        path = f"M{x} {y}" + "".join(f"H{x}V{y}" if stepped else f"L{x} {y}" for x, y in rest)
        style = "market" if each.market else f"s{n % STYLES}"
        style += " reference" if each.reference else ""
        curves.append(Curve(each.name, style, path, placed[-1], show(kept[-1][1]), placed[-1][1]))
    _spread_labels(curves)
    return Chart(
        title,
        curves,
        [Tick(across(tick.at), tick.label) for tick in x_ticks],
        [Tick(down(step), show(step)) for step in steps],
        None if baseline is None else down(baseline),
        _stagger([replace(mark, at=across(mark.at)) for mark in marks]),
    )


def _stagger(marks: list[Tick]) -> list[Tick]:
    last_in_row, placed = [-100.0] * MARK_ROWS, []
    for mark in sorted(marks, key=lambda mark: mark.at):
        free = (row for row, last in enumerate(last_in_row) if mark.at - last >= MARK_GAP)
        row = next(free, last_in_row.index(min(last_in_row)))
        last_in_row[row] = mark.at
        placed.append(replace(mark, row=row))
    return placed


def _spread_labels(curves: list[Curve]) -> None:
    """Each curve is named at its end, so colour is never needed. Names must not overlap."""
    gap = min(LABEL_GAP, 100 / len(curves))
    ordered = sorted(curves, key=lambda curve: curve.label_y)
    for above, below in pairwise(ordered):
        below.label_y = round(max(below.label_y, above.label_y + gap), 2)
    ordered[-1].label_y = min(ordered[-1].label_y, 100)
    for below, above in pairwise(reversed(ordered)):
        above.label_y = round(min(above.label_y, below.label_y - gap), 2)
