"""Bankrolls as plain rows."""

from brier_cup.leaderboard import marks
from brier_cup.leaderboard.rows import Row
from brier_cup.maths.record import MARKET
from brier_cup.settlement.record import Record

BANKROLL_COLUMNS = ["entrant", "bets", "wins", "bankroll"]
LUCK_COLUMNS = ["luck_low", "luck_median", "luck_high", "luck_percentile"]


def bankroll(record: Record, slug: str) -> Row:
    """`luck` is what its bets would have given by luck, or None without a bet."""
    purse, member = record.board.purse(slug), record.board.members[slug]
    placed, luck = purse.stakes > 0, None
    if placed.any():
        found = purse.luck()
        ends = {name: round(getattr(found, name), 2) for name in ("low", "median", "high")}
        luck = {**ends, "percentile": found.percentile}
    return {
        "entrant": slug,
        "name": member.name,
        "kind": member.kind,
        "sees": member.sees,
        "bets": int(placed.sum()),
        "wins": int((placed & purse.won).sum()),
        "bankroll": round(float(purse.before(-1)), 2),
        "staked": round(float(purse.stakes.round(2).sum()), 2),
        "supplied_times": record.supplied_times,
        "luck": luck,
        **marks.of(record, slug),
    }


def bankrolls(record: Record) -> list[Row]:
    rows = (bankroll(record, slug) for slug in record.board.members.keys() - {MARKET})
    return sorted(rows, key=lambda row: (-row["bankroll"], row["entrant"]))


def flat_bankroll(row: Row) -> Row:
    luck = {f"luck_{name}": value for name, value in (row["luck"] or {}).items()}
    return marks.flat(row) | luck
