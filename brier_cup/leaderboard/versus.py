"""Two entrants, on the matches that both priced."""

from brier_cup.leaderboard import rows
from brier_cup.leaderboard.rows import Row
from brier_cup.maths.board import priced
from brier_cup.maths.record import MARKET
from brier_cup.maths.rows import Rows
from brier_cup.maths.sheet import as_the_market
from brier_cup.settlement.record import Record

COLUMNS = [
    *("a", "b", "n", "gap", "se", "low", "high", "verdict", "matches_needed"),
    *(f"{side}_{score}" for side in "ab" for score in rows.SCORES),
]


def _with_market(record: Record, slug: str) -> tuple[Rows, Rows]:
    """The Market meets its rival in whichever market that priced, as it does in the standings."""
    own = priced(record.board.scores(slug))
    return own, as_the_market(own)


def row(record: Record, a: str, b: str) -> Row:
    """Takes two different members of the record. A negative gap and `ahead` favour `a`."""
    if b == MARKET:
        ours, theirs = _with_market(record, a)
    elif a == MARKET:
        theirs, ours = _with_market(record, b)
    else:
        ours, theirs = record.board.shared(a, b)

    def side(slug: str, scores: Rows) -> Row:
        member = record.board.members[slug]
        return {"entrant": slug, "name": member.name, "sees": member.sees, **rows.means(scores)}

    return {
        "a": side(a, ours),
        "b": side(b, theirs),
        **rows.comparison(record.board.head_to_head(ours, theirs)),
        "supplied_times": record.supplied_times,
    }


def flat(row: Row) -> Row:
    means = {f"{side}_{score}": row[side][score] for side in "ab" for score in rows.SCORES}
    return {**row, **means, "a": row["a"]["entrant"], "b": row["b"]["entrant"]}
