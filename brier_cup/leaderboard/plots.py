"""The figures of a board, with the words that they need away from the site."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime

import numpy as np
from django.conf import settings

from brier_cup.fixtures_app.models import Competition
from brier_cup.leaderboard import drawings, marks, names, notices, rows
from brier_cup.leaderboard.charts import Chart, Series, date_ticks, line_chart, thinned
from brier_cup.leaderboard.drawings import Figure, Panels
from brier_cup.leaderboard.figures import Forest, forest, reliability_diagram
from brier_cup.leaderboard.scope import Scope
from brier_cup.leaderboard.templatetags.cup import fixed
from brier_cup.leaderboard.worth import Worth
from brier_cup.maths.board import Placing, reliability
from brier_cup.maths.history import progress
from brier_cup.maths.record import MARKET

Named = Sequence[tuple[str, Placing]]
UNSCORED = "Nothing has been scored yet."


def svg(figure: Figure, scope: Scope | None) -> str:
    """A file travels without the page, so it takes the page's notices and credit along."""
    if scope is None:
        demo = notices.SUPPLIED_TIMES[Competition.Kind.DEMO] * settings.DEMO_MODE
        return drawings.svg(figure, "", [demo, "Drawn by Brier Cup."])
    record = scope.record
    small_print = [
        notices.hand_picked(record),
        notices.not_closing(record),
        *dict.fromkeys(map(notices.provenance, scope.competitions)),
        f"{_credit(scope)} Drawn by Brier Cup.".strip(),
    ]
    return drawings.svg(figure, scope.title, small_print)


def _credit(scope: Scope) -> str:
    if scope.credit:
        return scope.credit
    board = scope.record.board
    sources = {each.source for each in board.headings(board.scores(MARKET))}
    prices = "; ".join(sorted({names.source_name(each) for each in sources if each}))
    fed = scope.words.sport and any(each.kind == each.Kind.LIVE for each in scope.competitions)
    return "Results: ESPN. " * bool(fed) + f"Prices: {prices}." * bool(prices)


def gaps(scope: Scope, plot: Forest | None, *said: str, rival: str = "the market") -> Figure:
    legend = (
        "Each dot is a gap, and its line the range that the truth may lie in, however often one "
        "looks. While a line crosses zero, the gap could be luck. A dashed line runs off the plot."
    )
    empty = f"No scored {scope.words.one} has a market price to compare with."
    notes = [legend, notices.shared_level(scope.record), *said] if plot else [empty]
    return Figure(f"The gap to {rival}", plot, "Difference in mean Brier (lower wins)", notes=notes)


def calibration(panels: Panels) -> Figure:
    legend = (
        "On the dashed diagonal, things happen exactly as often as the forecaster says. A bigger "
        "dot stands for more forecasts."
    )
    return Figure("Calibration", panels or None, notes=[legend if panels else UNSCORED])


def record(scope: Scope, entrants: Named) -> Figure:
    """Points gained on the market or, if none of them has met it, the mean Brier so far."""
    board, words = scope.record.board, scope.words
    found = [(name, each.scores, *progress(each)) for name, each in entrants if each.n]
    if not found:
        return Figure("Record over time", None, notes=[UNSCORED])
    gained = any(versus for _, _, versus, _ in found)
    drawn = [(name, scores, ys) for name, scores, versus, (_, ys) in found if versus == gained]
    own = [board.column("place", scores) for _, scores, _ in drawn]
    places, first = np.unique(np.concatenate(own), return_index=True)
    kickoffs = np.concatenate([board.column("kickoff", scores) for _, scores, _ in drawn])[first]
    series = []
    for (name, _, ys), each in zip(drawn, own, strict=True):
        xs = places.searchsorted(each) + 1
        series.append(Series(name, thinned(np.r_[xs[0] - 1, xs] if gained else xs, ys)))
    what = "Brier points gained on the market" if gained else "Mean Brier so far"
    better = "Above zero is ahead" if gained else "Lower is better"
    chart = line_chart(
        words.say(f"{what}, match by match. {better}"),
        series,
        x_ticks=date_ticks([datetime.fromtimestamp(each, UTC) for each in kickoffs.tolist()]),
        show=fixed,
        baseline=0 if gained else None,
    )
    judge = [name for name, each in entrants if each.entrant.slug == MARKET]
    level = ", ".join(name for name, _, has, _ in found if has != gained and name not in judge)
    notes = [f"{better}.", f"With no gap to the market, and so no curve: {level}." * bool(level)]
    title = "Record over time" + f": {drawn[0][0]}" * (len(drawn) == 1)
    return Figure(title, chart, in_order(scope), what, notes)


def of_chart(chart: Chart | None, x_label: str, y_label: str, *notes: str) -> Figure:
    """For a chart whose caption on the page will do as its title."""
    return Figure(chart.title if chart else "", chart, x_label, y_label, notes)


def in_order(scope: Scope) -> str:
    """The label of an axis that counts matches."""
    return f"{scope.words.many.capitalize()}, in order"


def cost(worth: Worth) -> Figure:
    x_label = "Cost of a forecast, in US dollars (log scale)"
    notes = [worth.sentence, *worth.notes]
    return Figure("Skill against cost", worth.chart, x_label, worth.measure, notes)


def files(scope: Scope) -> dict[str, str]:
    """The board's four figures as SVG, by name. One with nothing to draw says why."""
    standings = scope.record.board.standings(by_lab=scope.by_lab)
    table = rows.brief_standings(scope.record, by_lab=scope.by_lab)
    labels = [marks.named({**row, "name": row["lab" if scope.by_lab else "name"]}) for row in table]
    named = [(name, each) for name, each in zip(labels, standings, strict=True) if each.n]
    compared = [
        row["official"]
        | {"name": name, "doubted": marks.verdict(row) == "in doubt"}
        | {marks.EARLIER: row[marks.EARLIER]}
        for name, row in zip(labels, table, strict=True)
        if marks.verdict(row)
    ]
    steps = ((name, asdict(reliability(each.scores))["points"]) for name, each in named)
    figures = {
        "forest": gaps(scope, forest(compared)),
        "calibration": calibration([(name, reliability_diagram(s)) for name, s in steps if s]),
        "record": record(scope, named),
        "cost": cost(Worth(scope)),
    }
    return {name: svg(each, scope) for name, each in figures.items()}
