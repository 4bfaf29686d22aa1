"""Bankrolls as plain rows."""

from brier_cup.leaderboard import marks, words
from brier_cup.leaderboard.rows import Row
from brier_cup.maths.field import plays
from brier_cup.maths.luck import Luck
from brier_cup.maths.record import MARKET
from brier_cup.settlement.record import Record

BANKROLL_COLUMNS = ["entrant", "bets", "wins", "bankroll"]
NO_BETS = "Nothing is bet on these questions, so there is no bankroll."
LUCK_COLUMNS = ["luck_low", "luck_median", "luck_high", "luck_percentile"]


def luck_row(luck: Luck) -> Row:
    ends = {name: round(getattr(luck, name), 2) + 0.0 for name in ("low", "median", "high")}
    return {**ends, "percentile": luck.percentile}


def bankroll(record: Record, slug: str) -> Row:
    """`luck` is what its bets would have given by luck, or None without a bet."""
    purse, member = record.board.purse(slug), record.board.members[slug]
    totals = purse.totals()
    return {
        "entrant": slug,
        "name": member.name,
        "kind": member.kind,
        "sees": member.sees,
        **totals,
        "supplied_times": record.supplied_times,
        "luck": luck_row(purse.luck()) if totals["bets"] else None,
        **marks.of(record, slug),
    }


def bettors(record: Record) -> list[str]:
    """Nobody outside sport, and no baseline that cannot play this one."""
    if not (sport := words.of(record).sport):
        return []
    seated = record.board.members.keys() - {MARKET}
    return sorted(slug for slug in seated if plays(slug, sport.posed.name))


def bankrolls(record: Record) -> list[Row]:
    rows = (bankroll(record, slug) for slug in bettors(record))
    return sorted(rows, key=lambda row: (-row["bankroll"], row["entrant"]))


def flat_bankroll(row: Row) -> Row:
    luck = {f"luck_{name}": value for name, value in (row["luck"] or {}).items()}
    return marks.flat(row) | luck
