"""Standings and bankrolls as plain rows, shared by the commands, the API and the downloads."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from decimal import Decimal
from statistics import fmean
from typing import Any

from django.db.models import Sum

from brier_cup.forecasts.models import ModelCall
from brier_cup.maths.blend import walk_forward
from brier_cup.maths.calibration import reliability
from brier_cup.maths.kelly import STARTING_BANKROLL, Bet
from brier_cup.maths.luck import bankroll_range
from brier_cup.maths.odds import margin, payouts
from brier_cup.maths.scoring import Score
from brier_cup.maths.standings import Standing
from brier_cup.maths.verdict import Comparison, compare_with_market_then, matches_needed
from brier_cup.settlement.record import Record

Row = dict[str, Any]

SCORES = ("brier", "log_score", "rps")
COMPARISON_COLUMNS = ["n", "gap", "se", "low", "high", "verdict", "matches_needed"]
STANDINGS_COLUMNS = [
    *("rank", "entrant", "lab", "n", "brier", "skill"),
    *("shared", "gap", "se", "low", "high", "verdict", "coverage", "cost_usd"),
    *("log_score", "rps", "matches_needed", *(f"then_{name}" for name in COMPARISON_COLUMNS)),
    *("kind", "sees", "skipped"),
]
BANKROLL_COLUMNS = ["entrant", "bets", "wins", "bankroll"]
LUCK_COLUMNS = ["luck_low", "luck_median", "luck_high", "luck_percentile"]
LEDGER_COLUMNS = [
    *("entrant", "kickoff", "match", "market", "outcome", "pick", "probability", "odds", "edge"),
    *("margin", "stake", "result", "pnl", "bankroll_after", "reason"),
]


def floats(numbers: Mapping[str, Decimal]) -> dict[str, float]:
    return {name: float(value) for name, value in numbers.items()}


def _rounded(value: Decimal | None, places: int) -> float | None:
    return None if value is None else round(float(value), places)


def comparison(versus: Comparison) -> Row:
    return {**asdict(versus), "matches_needed": matches_needed(versus)}


def means(scores: Sequence[Score], names: Sequence[str] = SCORES) -> Row:
    return {name: fmean(getattr(s, name) for s in scores) if scores else None for name in names}


def brief_standings(record: Record, *, by_lab: bool) -> list[Row]:
    """What the standings table shows, which takes no further pass over the scores."""
    settled = sum(question.ruling is not None for question in record.questions.values())
    calls = ModelCall.objects.filter(question__in=record.question_rows(), cost__isnull=False)
    costs = dict(calls.values_list("entrant__slug").annotate(total=Sum("cost")))
    rows = []
    for each in record.standings(by_lab=by_lab):
        paid = [costs[member.slug] for member in each.members if member.slug in costs]
        rows.append(
            {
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
                "skill": each.skill,
                "vs_market": comparison(each.vs_market) if each.vs_market else None,
                "coverage": each.n / settled if settled else None,
                "cost_usd": _rounded(sum(paid, Decimal(0)), 6) if paid else None,
                "supplied_times": record.supplied_times,
            }
        )
    return rows


def measures(standing: Standing) -> Row:
    """What a brief row leaves out."""
    then = compare_with_market_then(standing.scores) if standing.vs_market else None
    return {
        **means(standing.scores, ("log_score", "rps")),
        "vs_market_then": comparison(then) if then else None,
    }


def standings(record: Record, *, by_lab: bool) -> list[Row]:
    both = zip(brief_standings(record, by_lab=by_lab), record.standings(by_lab=by_lab), strict=True)
    return [row | measures(each) for row, each in both]


def standing(record: Record, each: Standing, *, by_lab: bool) -> Row:
    """One row of `standings`, without measuring the rest."""
    return brief_standings(record, by_lab=by_lab)[each.rank - 1] | measures(each)


def diagnosis(standing: Standing) -> Row:
    """Calibration and the blend, the dearest measures. The Market has nothing to blend with."""
    blend = walk_forward(standing.scores) if standing.vs_market else None
    calibration = asdict(reliability(standing.scores))
    return {
        "calibration": {**calibration, "points": list(calibration["points"])},
        "blend": blend
        and {
            "n": blend.n,
            "weight": blend.weight,
            "brier": blend.brier,
            "vs_market": comparison(blend.vs_market),
        },
    }


def flat_standing(row: Row) -> Row:
    versus = dict(row["vs_market"] or {})
    then = {f"then_{name}": value for name, value in (row["vs_market_then"] or {}).items()}
    return {**row, "shared": versus.pop("n", None), **versus, **then}


def ledger_row(score: Score, bet: Bet) -> Row:
    return {
        "entrant": score.entrant,
        "question": score.question.id,
        "kickoff": score.question.kickoff,
        "match": score.question.title,
        "market": score.market,
        "outcome": score.outcome,
        "pick": bet.pick,
        "probability": _rounded(bet.probability, 4),
        "odds": _rounded(bet.odds, 4),
        "edge": _rounded(bet.edge, 4),
        "margin": _rounded(margin(payouts(score.line.odds, score.market)), 4)
        if score.line
        else None,
        "stake": _rounded(bet.stake, 2),
        "result": bet.result,
        "pnl": _rounded(bet.pnl, 2),
        "bankroll_after": _rounded(bet.bankroll_after, 2),
        "reason": bet.reason,
    }


def bankrolls(record: Record) -> list[Row]:
    rows: list[Row] = [
        {
            "entrant": slug,
            "name": record.members[slug].name,
            "sees": record.members[slug].sees,
            "bets": sum(bet.pick is not None for _, bet in ledger),
            "wins": sum(bet.pnl > 0 for _, bet in ledger),
            "bankroll": _rounded(ledger[-1][1].bankroll_after if ledger else STARTING_BANKROLL, 2),
            "supplied_times": record.supplied_times,
            "ledger": [ledger_row(score, bet) for score, bet in ledger],
        }
        for slug, ledger in record.ledgers.items()
    ]
    return sorted(rows, key=lambda row: (-row["bankroll"], row["entrant"]))


def with_luck(record: Record, bankroll: Row) -> Row:
    """A row of `bankrolls`, with what its bets would have given by luck. None without a bet."""
    if not bankroll["bets"]:
        return {**bankroll, "luck": None}
    luck = bankroll_range(record.ledgers[bankroll["entrant"]])
    marks = {name: round(getattr(luck, name), 2) for name in ("low", "median", "high")}
    return {**bankroll, "luck": {**marks, "percentile": luck.percentile}}


def flat_bankroll(row: Row) -> Row:
    return {**row, **{f"luck_{name}": value for name, value in (row["luck"] or {}).items()}}
