"""Two entrants, on the matches that both priced."""

from brier_cup.core.text import counted
from brier_cup.leaderboard import marks, rows
from brier_cup.leaderboard.rows import Row
from brier_cup.maths.board import priced
from brier_cup.maths.cautions import in_doubt
from brier_cup.maths.record import MARKET
from brier_cup.maths.rows import Rows
from brier_cup.maths.sheet import as_the_market
from brier_cup.maths.verdict import UNDECIDED
from brier_cup.settlement.record import Record

COLUMNS = [
    *("a", "b", "n", "gap", "se", "low", "high", "verdict", "matches_needed"),
    *(f"{side}_{score}" for side in "ab" for score in rows.SCORES),
]
MARK_COLUMNS = [f"{side}_{mark}" for side in "ab" for mark in marks.COLUMNS]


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
        who = {"entrant": slug, "name": member.name, "kind": member.kind, "sees": member.sees}
        return {**who, **rows.means(scores), **marks.of(record, slug)}

    return {
        "a": side(a, ours),
        "b": side(b, theirs),
        **rows.comparison(record.board.head_to_head(ours, theirs)),
        "supplied_times": record.supplied_times,
    }


def _leader(row: Row) -> Row:
    side: Row = row["a" if row["gap"] < 0 else "b"]
    return side


def doubted(row: Row) -> bool:
    """Is there a winner whose record is in doubt?"""
    return row["verdict"] != UNDECIDED and in_doubt(_leader(row)["cautions"])


def sentence(row: Row) -> tuple[str, str]:
    """Its opening words, which a page stresses, and the rest."""
    if not row["n"]:
        return "", "No settled match was priced by both."
    matches = counted(row["n"], "match", "matches")
    if not row["gap"]:
        return "Undecided:", f"they are level after {matches}."
    name = marks.named(_leader(row))
    if row["verdict"] == UNDECIDED:
        return "Undecided:", f"{name} leads after {matches}, but that could still be luck."
    if doubted(row):
        return "In doubt:", f"{name} scores better over {matches}, which proves nothing."
    return f"{name} is better,", f"by more than luck can explain, over {matches}."


def flat(row: Row) -> Row:
    names = *rows.SCORES, *marks.COLUMNS
    sides = {f"{side}_{name}": marks.flat(row[side])[name] for side in "ab" for name in names}
    return {**row, **sides, "a": row["a"]["entrant"], "b": row["b"]["entrant"]}
