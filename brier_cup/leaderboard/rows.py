"""Standings as plain rows, shared by the commands, the API and the downloads."""

from collections.abc import Mapping
from dataclasses import asdict, fields
from decimal import Decimal
from typing import Any

from brier_cup.leaderboard import marks, words
from brier_cup.leaderboard.notices import earlier_prices
from brier_cup.maths.board import SCORES as SCORES
from brier_cup.maths.board import Placing, halved_brier, reliability
from brier_cup.maths.board import means as means
from brier_cup.maths.closing import ClosingValue
from brier_cup.maths.record import MARKET
from brier_cup.maths.verdict import Comparison, matches_needed, official
from brier_cup.settlement.record import Record

Row = dict[str, Any]

COMPARISON_COLUMNS = ["n", "gap", "se", "low", "high", "verdict", "matches_needed"]
STANDINGS_COLUMNS = [
    *("rank", "entrant", "lab", "n", "brier", "skill"),
    *("shared", "gap", "se", "low", "high", "verdict", "coverage", "cost_usd"),
    *("log_score", "rps", "matches_needed", *(f"then_{name}" for name in COMPARISON_COLUMNS)),
    *("kind", "sees", "skipped"),
]
OFFICIAL = ("verdict", "low", "high", "matches_needed", "alpha")
OFFICIAL_COLUMNS = [f"official_{name}" for name in OFFICIAL]
VALUE_FIELDS = ("n", "mean", "low", "high", "verdict", "untimed", "reason", "caveats")
VALUE_COLUMNS = {
    f"{key}_{name}": (key, name)
    for key, names in (
        ("closing_value", VALUE_FIELDS),
        ("official_closing_value", ("low", "high", "verdict")),
    )
    for name in names
}
LAST_STANDINGS_COLUMNS = [
    *marks.COLUMNS,
    *OFFICIAL_COLUMNS,
    "repeats_price",
    marks.EARLIER,
    "halved_brier",
    *VALUE_COLUMNS,
]
"""They end a download, after any columns of its own."""


def floats(numbers: Mapping[str, Decimal]) -> dict[str, float]:
    return {name: float(value) for name, value in numbers.items()}


def comparison(versus: Comparison) -> Row:
    stated = {each.name: getattr(versus, each.name) for each in fields(versus)}
    return {**stated, "matches_needed": matches_needed(versus)}


def corrected(record: Record, versus: Comparison) -> Row:
    """As the pages show it, at the one level that every verdict on this record is given."""
    return {**comparison(official(versus, record.board.entrants)), "level": versus.level}


def early_read(value: ClosingValue | None) -> Row | None:
    return {name: getattr(value, name) for name in (*VALUE_FIELDS, "why")} if value else None


def flat_official(row: Row) -> Row:
    return {f"official_{name}": (row["official"] or {}).get(name) for name in OFFICIAL}


def brief_standings(record: Record, *, by_lab: bool) -> list[Row]:
    """What the standings table shows, which takes no further pass over the scores."""
    return [_brief(record, each) for each in record.board.standings(by_lab=by_lab)]


def _brief(record: Record, each: Placing) -> Row:
    settled, costs = record.board.count("settled"), record.board.costs
    paid = [costs[member.slug] for member in each.members if member.slug in costs]
    return {
        "rank": each.rank,
        "entrant": each.entrant.slug,
        "name": each.entrant.name,
        "lab": each.entrant.lab,
        "kind": each.entrant.kind,
        "sees": each.entrant.sees,
        "members": [member.slug for member in each.members],
        "n": each.n,
        "skipped": each.skipped,
        "brier": each.brier,
        "halved_brier": None if words.of(record).sport else halved_brier(each.scores),
        "skill": each.skill,
        "vs_market": comparison(each.vs_market) if each.vs_market else None,
        "official": corrected(record, each.vs_market) if each.vs_market else None,
        "closing_value": early_read(each.closing_value),
        "official_closing_value": early_read(each.official_closing_value),
        "repeats_price": each.repeats_price,
        "coverage": each.n / settled if settled else None,
        "cost_usd": round(sum(paid), 6) if paid else None,
        "supplied_times": record.supplied_times,
        **marks.of_standing(record, each),
        **marks.earlier(record, each.scores),
    }


def measures(record: Record, standing: Placing) -> Row:
    """What a brief row leaves out."""
    then = record.board.compare(standing.scores, "versus_then") if standing.vs_market else None
    return {
        **means(standing.scores, ("log_score", "rps")),
        "vs_market_then": comparison(then) if then else None,
        "official_then": corrected(record, then) if then else None,
        "earlier_prices": earlier_prices(record) if standing.entrant.slug == MARKET else None,
    }


def standings(record: Record, *, by_lab: bool) -> list[Row]:
    placings = record.board.standings(by_lab=by_lab)
    return [standing(record, each, by_lab=by_lab) for each in placings]


def standing(record: Record, each: Placing, *, by_lab: bool) -> Row:
    """One row of `standings`, without measuring the rest. `each` already reflects `by_lab`."""
    return _brief(record, each) | measures(record, each)


def diagnosis(record: Record, standing: Placing) -> Row:
    """Calibration and the blend, the dearest measures. The Market has nothing to blend with."""
    blend = record.board.blend(standing.scores) if standing.vs_market else None
    calibration = asdict(reliability(standing.scores))
    return {
        "calibration": {**calibration, "points": list(calibration["points"])},
        "blend": blend
        and {
            "n": blend.n,
            "weight": blend.weight,
            "brier": blend.brier,
            "vs_market": comparison(blend.vs_market),
            "official": corrected(record, blend.vs_market),
        },
    }


def flat_standing(row: Row) -> Row:
    versus = dict(row["vs_market"] or {})
    then = {f"then_{name}": value for name, value in (row["vs_market_then"] or {}).items()}
    shared = versus.pop("n", None)
    value = {column: (row[key] or {}).get(name) for column, (key, name) in VALUE_COLUMNS.items()}
    return {**marks.flat(row), "shared": shared, **versus, **then, **flat_official(row), **value}
