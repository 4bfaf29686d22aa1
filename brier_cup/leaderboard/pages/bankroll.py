from collections.abc import Sequence
from statistics import fmean

from django.http import HttpRequest, HttpResponse

from brier_cup.leaderboard import bankrolls, ledgers, marks, plots
from brier_cup.leaderboard.charts import Chart, Series, date_ticks, line_chart, thinned
from brier_cup.leaderboard.pages.page import Table, later, page, reads, respond
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import Scope
from brier_cup.maths import history
from brier_cup.maths.board import Board
from brier_cup.maths.kelly import STARTING_BANKROLL
from brier_cup.maths.record import MARKET

START = float(STARTING_BANKROLL)
COLUMNS = [*bankrolls.BANKROLL_COLUMNS, "staked", "profit", *bankrolls.LUCK_COLUMNS]
SOURCE_COLUMNS = ["source", "matches", "mean_margin", "lowest_margin", "highest_margin"]


@page
@reads("by")
def bankroll(request: HttpRequest) -> HttpResponse:
    scope = Scope.dated(request.GET)
    record = scope.record
    table = [
        {**row, "profit": round(row["bankroll"] - START, 2)} for row in bankrolls.bankrolls(record)
    ]
    sources = _sources(record.board) if scope.words.sport else []
    betting = [row for row in table if row["bets"]]

    every_bet = (bet for row in table for bet in ledgers.whole(record.board, [row["entrant"]]))
    chart, cautions = _chart(scope, betting), marks.notes(table, wording=scope.words)
    context = {
        "bankrolls": table,
        "leader": betting[0] if betting else None,
        "in_profit": sum(row["profit"] > 0 for row in table),
        "chart": chart,
        "sources": sources,
        "cautions": cautions,
        "no_bets": bankrolls.NO_BETS,
    }
    tables: dict[str, Table] = {
        "bankrolls": (later(COLUMNS), map(bankrolls.flat_bankroll, table)),
        "ledger": (later(ledgers.COLUMNS, ["replay"]), marks.added(record, every_bet)),
        "margins": (SOURCE_COLUMNS, sources),
    }
    figure = plots.of_chart(chart, plots.in_order(scope), "Bankroll", *cautions)
    return respond(request, "bankroll", scope, context, tables, figures={"bankrolls": figure})


def _sources(board: Board) -> list[Row]:
    margins: dict[str, list[float]] = {}
    for match in board.headings(board.scores(MARKET)):
        margins.setdefault(match.source, []).append(match.margin)
    return [
        dict(
            zip(SOURCE_COLUMNS, (source, len(each), fmean(each), min(each), max(each)), strict=True)
        )
        for source, each in sorted(margins.items(), key=lambda pair: (-len(pair[1]), pair[0]))
    ]


def _chart(scope: Scope, betting: Sequence[Row]) -> Chart | None:
    board = scope.record.board
    betting = sorted(betting, key=lambda row: row["entrant"])  # colours stay put as ranks move
    kickoffs, curves = history.bankrolls(board, [row["entrant"] for row in betting])
    series = [
        Series(f"{row['name']} (replay)" if row["replay"] else row["name"], thinned(*curve))
        for row, curve in zip(betting, curves, strict=True)
    ]
    return line_chart(
        scope.words.say("Each bankroll, match by match, in virtual units"),
        series,
        x_ticks=date_ticks(kickoffs),
        show="{:,.0f}".format,
        baseline=START,
    )
