"""Bankrolls and their ledgers as plain rows."""

from collections.abc import Sequence
from decimal import Decimal

from brier_cup.fixtures_app.models import Question
from brier_cup.leaderboard.rows import Row
from brier_cup.maths import kelly
from brier_cup.maths.kelly import Bet
from brier_cup.maths.odds import margin, payouts
from brier_cup.maths.record import MARKET
from brier_cup.maths.scoring import Score, score_question
from brier_cup.settlement.loading import load_questions
from brier_cup.settlement.record import Record

BANKROLL_COLUMNS = ["entrant", "bets", "wins", "bankroll"]
LUCK_COLUMNS = ["luck_low", "luck_median", "luck_high", "luck_percentile"]
LEDGER_COLUMNS = [
    *("entrant", "kickoff", "match", "market", "outcome", "pick", "probability", "odds", "edge"),
    *("margin", "stake", "result", "pnl", "bankroll_after", "reason"),
]

Place = tuple[str, int]
"""A row of a ledger: the entrant, and the row's index in its purse."""


def _rounded(value: Decimal | None, places: int) -> float | None:
    return None if value is None else round(float(value), places)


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


def ledger_rows(record: Record, places: Sequence[Place]) -> list[Row]:
    """A few rows, each worked out from the bankroll that the board has before it."""
    purses = {slug: record.board.purse(slug) for slug, _ in places}
    asked = {slug: purse.rows["question"] for slug, purse in purses.items()}
    wanted = [(slug, int(asked[slug][n]), n) for slug, n in places]
    questions = Question.objects.filter(pk__in={question for _, question, _ in wanted})
    scores = {
        (score.entrant, question.id): score
        for question in load_questions(questions).values()
        for score in score_question(question)
    }
    rows = []
    for slug, question, n in wanted:
        if score := scores.get((slug, question)):  # unless it was voided a moment ago
            before = purses[slug].before(n)
            bet = kelly.wager(before, score.probabilities, score.market, score.line, score.outcome)
            rows.append(ledger_row(score, bet))
    return rows


def whole_ledger(record: Record, slug: str) -> list[Row]:
    """Folded in decimals from every fact, so it takes a while on a large record."""
    return [ledger_row(*each) for each in record.ledgers.get(slug, ())]


def bankroll(record: Record, slug: str) -> Row:
    """`luck` is what its bets would have given by luck, or None without a bet."""
    purse, member = record.board.purse(slug), record.board.members[slug]
    placed, luck = purse.stakes > 0, None
    if placed.any():
        found = purse.luck()
        marks = {name: round(getattr(found, name), 2) for name in ("low", "median", "high")}
        luck = {**marks, "percentile": found.percentile}
    return {
        "entrant": slug,
        "name": member.name,
        "sees": member.sees,
        "bets": int(placed.sum()),
        "wins": int((placed & purse.won).sum()),
        "bankroll": _rounded(purse.before(-1), 2),
        "staked": round(float(purse.stakes.round(2).sum()), 2),
        "supplied_times": record.supplied_times,
        "luck": luck,
    }


def bankrolls(record: Record) -> list[Row]:
    rows = (bankroll(record, slug) for slug in record.board.members.keys() - {MARKET})
    return sorted(rows, key=lambda row: (-row["bankroll"], row["entrant"]))


def flat_bankroll(row: Row) -> Row:
    return {**row, **{f"luck_{name}": value for name, value in (row["luck"] or {}).items()}}
