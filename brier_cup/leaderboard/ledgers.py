"""Ledgers as plain rows: read off the board for pages, or folded in decimals for the command."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import groupby
from math import isnan

import numpy as np

from brier_cup.leaderboard.rows import Row
from brier_cup.maths import kelly
from brier_cup.maths.board import Board
from brier_cup.maths.columns import Array
from brier_cup.maths.kelly import Bet
from brier_cup.maths.odds import margin, payouts
from brier_cup.maths.probabilities import ADVANCE, MATCH_MARKETS, OUTCOMES
from brier_cup.maths.scoring import Score
from brier_cup.maths.sheet import MARKETS
from brier_cup.settlement.record import Record

COLUMNS = [
    *("entrant", "kickoff", "match", "market", "outcome", "pick", "probability", "odds", "edge"),
    *("margin", "stake", "result", "pnl", "bankroll_after", "reason"),
]

Place = tuple[str, int]
"""A row of a ledger: the entrant, and the row's index in its purse."""


def rounded(value: Decimal | float | None, places: int) -> float | None:
    return None if value is None or isnan(value) else round(float(value), places) + 0.0  # not -0.0


def ledger_row(score: Score, bet: Bet) -> Row:
    odds = payouts(score.line.odds, score.market) if score.line else None
    return {
        "entrant": score.entrant,
        "question": score.question.id,
        "kickoff": score.question.kickoff,
        "match": score.question.title,
        "market": score.market,
        "outcome": score.outcome,
        "pick": bet.pick,
        "probability": rounded(bet.probability, 4),
        "odds": rounded(bet.odds, 4),
        "edge": rounded(bet.edge, 4),
        "margin": rounded(margin(odds) if odds else None, 4),
        "stake": rounded(bet.stake, 2),
        "result": bet.result,
        "pnl": rounded(bet.pnl, 2),
        "bankroll_after": rounded(bet.bankroll_after, 2),
        "reason": bet.reason,
    }


def at(board: Board, places: Iterable[Place]) -> Iterator[Row]:
    """What `ledger_row` gives for each, with no query. Near a half, a cent may go either way."""
    for slug, run in groupby(places, key=lambda place: place[0]):
        yield from _rows(board, slug, np.array([n for _, n in run]))


def folded(record: Record, slug: str) -> list[Row]:
    """In decimals from every fact, so it takes a while on a large record."""
    return [ledger_row(*each) for each in record.ledgers.get(slug, ())]


def in_order(board: Board, slugs: list[str]) -> tuple[Array, Array]:
    """Several ledgers as one, oldest first: each row's index into `slugs`, and into that purse."""
    places = [board.column("place", board.scores(slug)) for slug in slugs]
    sizes = [len(each) for each in places]
    order = np.concatenate([np.zeros(0), *places]).argsort(kind="stable")
    owners = np.repeat(np.arange(len(slugs)), sizes)[order]
    return owners, order - np.cumsum([0, *sizes])[owners]


def whole(board: Board, slugs: list[str]) -> Iterator[Row]:
    owners, numbers = in_order(board, slugs)
    return at(board, zip((slugs[each] for each in owners.tolist()), numbers.tolist(), strict=True))


def _rows(board: Board, slug: str, chosen: Array) -> Iterator[Row]:
    purse = board.purse(slug)
    rows, stakes = purse.rows.only(chosen), purse.stakes[chosen]
    picks, odds = rows["pick"], rows["odds"]
    said = rows["said"][np.arange(len(rows)), picks]
    pnls = np.where(purse.won[chosen], stakes * (odds - 1), -stakes)
    # Rounding twice sends an exact half, such as 1,050.005, the way that decimals send it.
    money = np.nan_to_num([stakes, pnls, purse.path[chosen + 1]]).round(7).T
    edges = (said * odds - 1).round(12)
    columns = rows["market"], rows["outcome"], picks, said, odds, edges, rows["share"], money
    for match, number, outcome, pick, chance, price, edge, share, (stake, pnl, after) in zip(
        board.headings(rows), *(each.tolist() for each in columns), strict=True
    ):
        market, lined = MARKETS[number], not isnan(match.margin)
        yield {
            "entrant": slug,
            "question": match.id,
            "kickoff": match.kickoff,
            "match": match.title,
            "market": market,
            "outcome": OUTCOMES[market][outcome],
            "pick": OUTCOMES[market][pick] if stake else None,
            "probability": round(chance, 4) if stake else None,
            "odds": round(price, 4) if stake else None,
            "edge": rounded(edge, 4),
            "margin": 0.0 if lined and market == ADVANCE else rounded(match.margin, 4),
            "stake": round(stake, 2),
            "result": ("win" if pick == outcome else "loss") if stake else "no bet",
            "pnl": round(pnl, 2) + 0.0,
            "bankroll_after": round(after, 2),
            "reason": "" if stake else _why_not(market, lined, price, share),
        }


def _why_not(market: str, lined: bool, price: float, share: float) -> str:
    if market not in MATCH_MARKETS:
        return kelly.NOT_A_MATCH
    if isnan(price):
        return kelly.NO_PRICE if lined else kelly.NO_LINE
    return kelly.TOO_SMALL if share else kelly.NO_EDGE
