"""Closing-line value as the pages tell it: the early read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from brier_cup.core.text import counted
from brier_cup.leaderboard.charts import Chart, Series, Tick, line_chart, round_steps
from brier_cup.leaderboard.drawings import Figure
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.templatetags.cup import change, percent
from brier_cup.maths.cautions import in_doubt
from brier_cup.maths.closing import ASSUMPTION, FLATTERED, ClosingValue
from brier_cup.maths.field import BASELINE
from brier_cup.maths.verdict import AHEAD, BEHIND, FEWEST_FOR_A_VERDICT, UNDECIDED

VALUE = "official_closing_value"
UNSTEADY = 10
"""A mean of fewer bets swings so far that it would flatten the rest of a chart."""


@dataclass(frozen=True)
class Read:
    answer: str
    because: str
    caveats: str = ""


def caveats(rows: Collection[Row]) -> str:
    """What must stand beside these rows' values. Empty if they have none."""
    values = [row[VALUE] for row in rows if row[VALUE] and row[VALUE]["n"]]
    flattered = any(each["untimed"] for each in values)
    return " ".join([ASSUMPTION] * bool(values) + [FLATTERED] * flattered)


def _worth(value: Row) -> str:
    size, bets = percent(abs(value["mean"]), 1), counted(value["n"], "bet")
    return f"{'gain' if value['mean'] > 0 else 'lose'} {size} on average over {bets}"


def _luck(value: Row) -> str:
    if value["n"] < FEWEST_FOR_A_VERDICT:
        return "which is too few to tell"
    return "which could be luck" if value["verdict"] == UNDECIDED else "more than luck can explain"


def of_entrant(row: Row) -> Read | None:
    """None for The Market, which is the judge."""
    if not (value := row[VALUE]):
        return None
    if not value["n"]:
        return Read("No early read", value["why"][0].lower() + value["why"][1:])
    judged = f"judged by the closing line, its picks {_worth(value)}"
    if in_doubt(row["cautions"]) and value["mean"] > 0:
        doubt = f"{judged}, which proves nothing, as it may have known what came later."
        return Read("In doubt", doubt, caveats([row]))
    return Read(value["verdict"].capitalize(), f"{judged}, {_luck(value)}.", caveats([row]))


def of_field(rivals: Sequence[tuple[str, Row]], table: Sequence[Row] = ()) -> Read | None:
    """The line under an undecided answer. Takes the names and rows that the answer covers."""
    verdicts = {row["official"]["verdict"] for _, row in rivals}
    valued = [(name, row) for name, row in rivals if row[VALUE]["n"]]
    if AHEAD in verdicts or UNDECIDED not in verdicts or not valued:
        return None

    def promise(pair: tuple[str, Row]) -> tuple[bool, bool, float]:
        value = pair[1][VALUE]
        return value["verdict"] == AHEAD, value["n"] >= FEWEST_FOR_A_VERDICT, value["mean"]

    name, row = max(valued, key=promise)
    best, reads = row[VALUE], [each[VALUE]["verdict"] for _, each in valued]
    others = reads.count(best["verdict"]) - 1
    if best["verdict"] == AHEAD:
        also = f", as {'is' if others == 1 else 'are'} {counted(others, 'other')}" * bool(others)
        opening = f"{name} is ahead{also}. Its picks"
    elif len(valued) == 1:
        opening = f"{name} is {best['verdict']}. Its picks"
    elif set(reads) == {BEHIND}:
        opening = f"all {len(reads)} entrants that have one are behind. Even the picks of {name}"
    else:
        behind = reads.count(BEHIND)
        trailing = f", and {counted(behind, 'is', 'are')} behind" * bool(behind)
        newer = any(each[VALUE]["mean"] > best["mean"] for _, each in valued)
        among = f"Among those with {FEWEST_FOR_A_VERDICT} bets or more, the" if newer else "The"
        opening = f"nobody is ahead{trailing}. {among} picks of {name} do best, and"
    said = f"judged by the closing line, {opening} {_worth(best)}, {_luck(best)}."
    apart = (
        row for row in table if row["kind"] == BASELINE and row["kind"] != valued[0][1]["kind"]
    )
    if any(row[VALUE]["verdict"] != UNDECIDED for row in apart):
        said += " That leaves out the baselines."
    return Read("The early read", said, caveats([each for _, each in valued]))


def _chart(history: Sequence[ClosingValue]) -> Chart | None:
    if len(history) < 2:
        return None
    last = history[-1]
    shown = [each for each in history if each.n >= UNSTEADY or last.n < FEWEST_FOR_A_VERDICT]
    means = [(each.n, each.mean or 0) for each in shown]
    levels = [0, last.low or 0, last.high or 0, *(mean for _, mean in means)]
    room = (max(levels) - min(levels)) / 4
    bottom, *_, top = round_steps(min(levels) - room, max(levels) + room)

    def end(name: str, side: str) -> Series:
        """The range starts out vast, so it is drawn from where it comes within the plot."""
        points = [(each.n, getattr(each, side)) for each in shown]
        off = [n for n, level in points if level is None or not bottom <= level <= top]
        return Series(name, [each for each in points if each[0] > max([0, *off])], reference=True)

    counts = (round(each) for each in round_steps(0, last.n))
    return line_chart(
        "The mean value of its bets so far, and the range that the truth may lie in, bet by bet",
        [Series("Mean", means), end("Top of range", "high"), end("Foot of range", "low")],
        x_ticks=[Tick(n, f"{n:,}") for n in sorted(set(counts)) if n <= last.n],
        show=lambda level: change(level, 1).replace(".0%", "%"),
        baseline=0,
        y_range=(bottom, top),
    )


def figure(name: str, read: Read, history: Sequence[ClosingValue]) -> Figure:
    notes = [f"{read.answer}: {read.because}", read.caveats]
    title = f"The early read: {name}"
    return Figure(title, _chart(history), "Bets", "Mean closing-line value, and its range", notes)
