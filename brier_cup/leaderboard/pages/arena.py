"""The Arena's front page, and its models, cohorts and decisions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from brier_cup.forecasts import roster
from brier_cup.leaderboard import plots, rows
from brier_cup.leaderboard.arena import accounts, cohorts, decisions, history, standings, statements
from brier_cup.leaderboard.bankrolls import LUCK_COLUMNS, flat_bankroll
from brier_cup.leaderboard.charts import Chart, Series, bar_chart, line_chart, time_ticks
from brier_cup.leaderboard.drawings import Figure
from brier_cup.leaderboard.pages.downloads import SUPPLIED
from brier_cup.leaderboard.pages.page import (
    Table,
    is_download,
    later,
    page,
    paged,
    reads,
    respond,
)
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.scope import BadParameter
from brier_cup.leaderboard.templatetags.cup import fixed, gain, order

FIGURES = [
    *("pnl", "realised", "unrealised", "bets", "open", "closed", "wins", "win_rate"),
    *("stake_brier", "scored_bets", "cost_usd", "stale"),
]
MARKS = ["retired", "decided", "failures"]
LEADERBOARD_COLUMNS = [
    *("rank", "entrant", "lab", "reference", "cohorts", "excess_return", "mean_return", *FIGURES)
]
AGENT_COLUMNS = [
    *("cohort", "week", "entrant", "reference", "cash", "value", "return", "excess_return"),
    *FIGURES,
]
COHORT_COLUMNS = ["cohort", "week", "status", "models", "leader", "mean_return", "open", "stale"]
POSITION_COLUMNS = [
    *("id", "cohort", "entrant", "market", "question", "side", "open", "shares", "cost", "price"),
    *("value", "realised", "unrealised", "stale"),
]
TURNOVER = ["agent", "status", "bought", "bought_at", "paid", "sold_for", "paid_out"]
STATEMENT_COLUMNS = [
    *("agent", "cohort", "entrant", "at", "kind", "decision", "position", "market", "question"),
    *("side", "shares", "price", "fee", "amount", "balance"),
]
DECISION_COLUMNS = [
    *("id", "at", "week", "cohort", "entrant", "status", "action", "reasoning", "orders"),
    *("refusals", "error", "call"),
]
FILL_COLUMNS = [
    *("decision", "at", "cohort", "entrant", "kind", "position", "market", "question", "side"),
    *("shares", "price", "amount", "fee", "partial"),
]
VALUE_COLUMNS = ["entrant", "at", "pnl", "value", "stale"]
RANGE_NAMES = {
    "1h": "Hour",
    "1d": "Day",
    "1w": "Week",
    "1m": "Month",
    "3m": "3 months",
    "all": "All",
}
RECENT, TIMES_DRAWN = 8, 100
OVERDUE = timedelta(minutes=30)


def show(
    request: HttpRequest, template: str, context: Mapping[str, Any], tables: Mapping[str, Table]
) -> HttpResponse:
    def marked(columns: Sequence[str], listed: Any) -> Table:
        # A file travels without the demo's banner.
        return columns if SUPPLIED in columns else [*columns, SUPPLIED], lambda: (
            {**row, SUPPLIED: settings.DEMO_MODE}
            for row in (listed() if callable(listed) else listed)
        )

    downloads = {name: marked(*table) for name, table in tables.items()}
    return respond(request, f"arena/{template}", None, context, downloads, "", _figures(context))


def _figures(context: Mapping[str, Any]) -> dict[str, Figure]:
    chart, credit = context.get("chart"), "The Arena, at Polymarket's prices."
    if market := context.get("market"):
        return {"prices": plots.of_chart(chart, "Time", "Chance", market["question"], credit)}
    profit, brier = context.get("pnl_bars"), context.get("brier_bars")
    return {
        "value": plots.of_chart(chart, "Time", "Virtual dollars", credit),
        "profit": Figure("Profit and loss", profit, "Virtual dollars", notes=[credit]),
        "stake-brier": Figure("Stake Brier", brier, "Lower is better", notes=[credit]),
    }


def row_number(request: HttpRequest, name: str) -> int | None:
    text = request.GET.get(name)
    if text and not (text.isascii() and text.isdecimal() and len(text) < 19):
        raise BadParameter(name, f"must be a {name}'s number")
    return int(text) if text else None


def positions_table(positions: Iterable[Row]) -> Table:
    return later(POSITION_COLUMNS, TURNOVER), positions


def _agents_table(agents: Iterable[Row]) -> Table:
    return later(AGENT_COLUMNS, ["agent", *MARKS]), agents


def _leaderboard_table(table: Iterable[Row]) -> Table:
    return later(LEADERBOARD_COLUMNS, [*MARKS, *LUCK_COLUMNS]), map(flat_bankroll, table)


def _value_chart(series: Sequence[Row], measure: str) -> Chart | None:
    points = [point for each in series for point in each["points"]]
    amounts = [point[measure] for point in points] or [0]
    places = 2 if 0 < max(amounts) - min(amounts) < 5 else 0
    lines = [
        Series(
            each["name"],
            [(point["at"].timestamp(), point[measure]) for point in each["points"]],
            reference=each["reference"],
        )
        for each in sorted(series, key=lambda each: each["reference"])
    ]
    level = points[0][measure] - points[0]["pnl"] if points else 0
    what = "Cash plus positions" if measure == "value" else "P/L, summed over cohorts"
    return line_chart(
        f"{what}, in virtual dollars. Times are UTC",
        lines,
        x_ticks=time_ticks([point["at"] for point in points]),
        show=partial(fixed, places=places),
        baseline=level if min(amounts) <= level <= max(amounts) else None,
    )


def _activity(
    request: HttpRequest, *, cohort: int | None = None, entrant: str | None = None
) -> tuple[Row, dict[str, Table]]:
    """The value chart and the recent decisions, for everyone, a cohort or a model."""
    span = request.GET.get("range") or "all"
    values = partial(history.performance, span, cohort=cohort, entrant=entrant)
    feed = decisions.Feed(cohort=cohort, entrant=entrant)
    agents = accounts.agents(cohort=cohort, entrant=entrant)

    def points() -> Iterator[Row]:
        return ({**each, **point} for each in values()["series"] for point in each["points"])

    tables: dict[str, Table] = {
        "value": (VALUE_COLUMNS, points),
        "statement": (STATEMENT_COLUMNS, partial(statements.lines, agents)),
        **feed_tables(feed),
    }
    if is_download(request):  # a download draws nothing
        return {}, tables
    found = values(most=TIMES_DRAWN)
    running, valued_at = agents.filter(cohort__completion=None), found["valued_at"]
    context = {
        "chart": _value_chart(found["series"], "value" if cohort else "pnl"),
        "range": found["range"],
        "ranges": RANGE_NAMES,
        "valued_at": valued_at,
        "overdue": running.exists() and valued_at and timezone.now() - valued_at > OVERDUE,
        "decisions": feed[:RECENT],
    }
    return context, tables


def feed_tables(feed: Iterable[Row]) -> dict[str, Table]:
    def flat() -> Iterator[Row]:
        for row in feed:
            refused = (f"{order(each['order'])} ({each['reason']})" for each in row["refusals"])
            asked = "; ".join(map(order, row["orders"]))
            yield {**row, "orders": asked, "refusals": "; ".join(refused)}

    def fills() -> Iterator[Row]:
        return ({**row, "decision": row["id"], **fill} for row in feed for fill in row["fills"])

    return {"decisions": (DECISION_COLUMNS, flat), "fills": (FILL_COLUMNS, fills)}


def _bars(table: Sequence[Row]) -> Row:
    def by(measure: str, *, best_is_high: bool) -> list[tuple[str, float]]:
        known = [(row["name"], row[measure]) for row in table if row[measure] is not None]
        return sorted(known, key=lambda pair: pair[1], reverse=best_is_high)

    return {
        "pnl_bars": bar_chart(
            "Realised and unrealised together", by("pnl", best_is_high=True), gain
        ),
        "brier_bars": bar_chart(
            "Lower is better", by("stake_brier", best_is_high=False), partial(fixed, places=3)
        ),
    }


def _summary(table: Sequence[Row]) -> Row:
    models = [row for row in table if not row["reference"]]
    leaders = [row for row in models if row["rank"] == 1]
    return {
        "models": len(models),
        "traded": any(row["bets"] for row in models),
        "in_profit": sum(row["pnl"] > 0 for row in models),
        "leader": leaders[0] if len(leaders) == 1 < len(models) else None,
        "stale": any(row["stale"] for row in table),
    }


def _beyond_luck(table: Sequence[Row]) -> Row:
    measured = [row for row in table if row["luck"] and not row["reference"]]
    return {
        "models": len(measured),
        "above": sum(row["pnl"] > row["luck"]["high"] for row in measured),
        "below": sum(row["pnl"] < row["luck"]["low"] for row in measured),
    }


@page
@reads("range")
def home(request: HttpRequest) -> HttpResponse:
    activity, tables = _activity(request)
    table, stated = standings.leaderboard(), standings.stated()
    retired = {row["entrant"] for row in table if row["retired"]}
    marked = [{**row, "retired": row["entrant"] in retired} for row in stated]
    context = {
        **activity,
        **_bars(table),
        **_summary(table),
        "leaderboard": table,
        "luck": _beyond_luck(table),
        "stated": marked if any(row["n"] for row in stated) else [],
        "keyless": roster.why_idle(),
    }
    tables["leaderboard"] = _leaderboard_table(table)
    columns = later(rows.STANDINGS_COLUMNS, rows.LAST_STANDINGS_COLUMNS)
    tables["stated"] = columns, map(rows.flat_standing, stated)
    return show(request, "home", context, tables)


@page
def model_list(request: HttpRequest) -> HttpResponse:
    table = standings.leaderboard()
    context = {**_summary(table), "leaderboard": table}
    return show(request, "models", context, {"leaderboard": _leaderboard_table(table)})


@page
@reads("range", "page")
def model(request: HttpRequest, slug: str) -> HttpResponse:
    row = standings.model(slug)
    activity, tables = _activity(request, entrant=slug)
    context = {
        **activity,
        "model": row,
        "stale": row["stale"],
        "page": paged(request, row["positions"]),
    }
    tables["agents"] = _agents_table(row["agents"])
    tables["positions"] = positions_table(row["positions"])
    return show(request, "model", context, tables)


@page
@reads("page")
def cohort_list(request: HttpRequest) -> HttpResponse:
    table = []
    for row in cohorts.cohorts():
        summary = _summary(row["agents"])
        best = summary["leader"]
        table.append({**row, **summary, "best": best, "leader": best and best["entrant"]})
    context = {"page": paged(request, table)}
    return show(request, "cohorts", context, {"cohorts": (COHORT_COLUMNS, table)})


@page
@reads("range", "page")
def cohort(request: HttpRequest, pk: int) -> HttpResponse:
    row = cohorts.cohort(pk)
    activity, tables = _activity(request, cohort=pk)
    positions = [each for agent in row["agents"] for each in agent["positions"]]
    context = {
        **activity,
        **_bars(row["agents"]),
        **_summary(row["agents"]),
        "cohort": row,
        "page": paged(request, positions),
    }
    tables["agents"] = _agents_table(row["agents"])
    tables["positions"] = positions_table(positions)
    return show(request, "cohort", context, tables)


@page
@reads("cohort", "entrant", "decision", "position", "market", "page")
def decision_list(request: HttpRequest) -> HttpResponse:
    asked: Row = {name: request.GET.get(name) or None for name in ("entrant", "market")}
    asked |= {name: row_number(request, name) for name in ("cohort", "position", "decision")}
    feed = decisions.Feed(**asked)
    chosen = {name: value for name, value in asked.items() if value}
    context = {"page": paged(request, feed), "chosen": chosen}
    return show(request, "decisions", context, feed_tables(feed))
