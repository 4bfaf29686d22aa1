"""Two entrants or labs, on the matches that both priced."""

from brier_cup.leaderboard import marks, rows
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.words import FOOTBALL, Wording
from brier_cup.maths.board import Placing, Rows, in_common, with_market
from brier_cup.maths.cautions import in_doubt
from brier_cup.maths.record import MARKET
from brier_cup.maths.standings import Member
from brier_cup.maths.verdict import UNDECIDED
from brier_cup.settlement.record import Record

COLUMNS = [
    *("a", "b", "n", "gap", "se", "low", "high", "verdict", "matches_needed"),
    *(f"{side}_{score}" for side in "ab" for score in rows.SCORES),
]
MARK_COLUMNS = [f"{side}_{mark}" for side in "ab" for mark in marks.COLUMNS]
LAST_COLUMNS = [*MARK_COLUMNS, *rows.OFFICIAL_COLUMNS, marks.EARLIER]
LAB = "lab:"


def sides(record: Record) -> dict[str, list[Member]]:
    """Whoever can be compared: each entrant by its slug, and each lab as `lab:NAME`."""
    labs: dict[str, list[Member]] = {}
    for member in sorted(record.board.members.values(), key=Member.seniority):
        if member.slug != MARKET:
            labs.setdefault(LAB + member.lab, []).append(member)
    return labs | {slug: [member] for slug, member in record.board.members.items()}


def row(record: Record, a: str, b: str) -> Row:
    """Takes two different `sides`. A negative gap and `ahead` favour `a`."""
    known = sides(record)
    one, other = (record.board.measure(known[each]) for each in (a, b))
    if b == MARKET:
        ours, theirs = with_market(one.scores)
    elif a == MARKET:
        theirs, ours = with_market(other.scores)
    else:
        ours, theirs = in_common(one.scores, other.scores)

    def side(key: str, standing: Placing, scores: Rows) -> Row:
        member = standing.entrant
        return {
            "entrant": key,
            "name": member.name if key == member.slug else member.lab,
            "kind": member.kind,
            "sees": member.sees,
            **rows.means(scores),
            **marks.of_standing(record, standing),
            "is_lab": key != member.slug,
            "repeats_price": standing.repeats_price,
        }

    gap = record.board.head_to_head(ours, theirs)
    return {
        "a": side(a, one, ours),
        "b": side(b, other, theirs),
        **rows.comparison(gap),
        "official": rows.corrected(record, gap),
        "supplied_times": record.supplied_times,
        **(marks.earlier(record, ours) if MARKET in (a, b) else {marks.EARLIER: None}),
    }


def _leader(row: Row) -> Row:
    side: Row = row["a" if row["gap"] < 0 else "b"]
    return side


def doubted(row: Row) -> bool:
    """Is there a winner whose record is in doubt?"""
    return row["official"]["verdict"] != UNDECIDED and in_doubt(_leader(row)["cautions"])


def sentence(row: Row, words: Wording = FOOTBALL) -> tuple[str, str]:
    """Its opening words, which a page stresses, and the rest."""
    if not row["n"]:
        return "", f"No settled {words.one} was priced by both."
    matches = ", ".join(filter(None, (words.count(row["n"]), marks.against(row))))
    if row["official"]["level"]:
        return "Undecided:", f"they are level after {matches}."
    name = marks.named(_leader(row))
    if row["official"]["verdict"] == UNDECIDED:
        return "Undecided:", f"{name} leads after {matches}, but that could still be luck."
    if doubted(row):
        return "In doubt:", f"{name} scores better over {matches}, which proves nothing."
    return f"{name} is better,", f"by more than luck can explain, over {matches}."


def flat(row: Row) -> Row:
    names = *rows.SCORES, *marks.COLUMNS
    both = {f"{side}_{name}": marks.flat(row[side])[name] for side in "ab" for name in names}
    return row | both | rows.flat_official(row) | {side: row[side]["entrant"] for side in "ab"}
