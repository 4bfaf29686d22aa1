"""Ledgers as plain rows, the same for the pages, the API and the `bankroll` command."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from math import isnan

from brier_cup.core.tables import in_batches
from brier_cup.leaderboard.rows import Row
from brier_cup.maths.board import Board, Heading
from brier_cup.maths.columns import Array
from brier_cup.maths.kelly import Bet
from brier_cup.maths.markets import MARKET_TYPES
from brier_cup.maths.purse import Staked
from brier_cup.maths.record import MARKET
from brier_cup.maths.scoring import Score
from brier_cup.settlement.record import Record

COLUMNS = [
    *("entrant", "kickoff", "match", "market", "outcome", "pick", "probability", "odds", "edge"),
    *("margin", "stake", "result", "pnl", "bankroll_after", "reason"),
]

Place = tuple[str, int]
"""A row of a ledger: the entrant, and the row's index in its purse."""


def rounded(value: Decimal | float | None, places: int) -> float | None:
    return None if value is None or isnan(value) else round(float(value), places) + 0.0  # not -0.0


def _row(slug: str, match: Heading, market: str, outcome: str, bet: Bet | Staked) -> Row:
    # Nobody quotes a second market, so it pays fair odds.
    fair = MARKET_TYPES[market].second_to and not isnan(match.margin)
    return {
        "entrant": slug,
        "question": match.id,
        "kickoff": match.kickoff,
        "match": match.title,
        "market": market,
        "outcome": outcome,
        "pick": bet.pick,
        "probability": rounded(bet.probability, 4),
        "odds": rounded(bet.odds, 4),
        "edge": rounded(bet.edge, 4),
        "margin": 0.0 if fair else rounded(match.margin, 4),
        "stake": bet.stake,
        "result": bet.result,
        "pnl": bet.pnl,
        "bankroll_after": bet.bankroll_after,
        "reason": bet.reason,
    }


def ledger_row(score: Score, bet: Bet) -> Row:
    """Of a bet that `kelly.ledger` folded in decimals."""
    row = _row(score.entrant, Heading.of(score.question), score.market, score.outcome, bet)
    return row | {name: rounded(row[name], 2) for name in ("stake", "pnl", "bankroll_after")}


def at(board: Board, places: Iterable[Place]) -> Iterator[Row]:
    def rows(some: list[Place]) -> Iterator[Row]:
        wanted = {slug: [n for who, n in some if who == slug] for slug in dict(some)}
        bets = {slug: board.purse(slug).bets(numbers) for slug, numbers in wanted.items()}
        return (_row(slug, *next(bets[slug])) for slug, _ in some)

    return in_batches(places, rows)


def in_order(board: Board, slugs: list[str]) -> tuple[Array, ...]:
    """`Board.bets`, as two columns."""
    return tuple(board.bets(slugs).T)


def whole(board: Board, slugs: list[str], questions: list[int] | None = None) -> Iterator[Row]:
    """Several ledgers as one, oldest first."""
    return at(board, ((slugs[i], n) for i, n in board.bets(slugs, questions=questions).tolist()))


def folded(record: Record, slug: str) -> list[Row]:
    return [] if slug == MARKET else list(whole(record.board, [slug]))
