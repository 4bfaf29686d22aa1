"""Two entrants, on the matches that both priced."""

from collections.abc import Sequence
from dataclasses import replace

from brier_cup.leaderboard import rows
from brier_cup.leaderboard.rows import Row
from brier_cup.maths.record import MARKET
from brier_cup.maths.scoring import Score
from brier_cup.maths.verdict import head_to_head
from brier_cup.settlement.record import Record

COLUMNS = [
    *("a", "b", "n", "gap", "se", "low", "high", "verdict", "matches_needed"),
    *(f"{side}_{score}" for side in "ab" for score in rows.SCORES),
]


def _scores(record: Record, slug: str, rival: str) -> Sequence[Score]:
    if slug != MARKET:
        return record.scores.get(slug, ())
    # The Market meets its rival in whichever market that priced, as it does in the standings.
    return [
        replace(score, entrant=MARKET, forecast_id=None, probabilities=score.line_probabilities)
        for score in record.scores.get(rival, ())
        if score.line_probabilities
    ]


def row(record: Record, a: str, b: str) -> Row:
    """Takes two different members of the record. A negative gap and `ahead` favour `a`."""
    scores = {a: _scores(record, a, b), b: _scores(record, b, a)}
    priced = [{(each.question.id, each.market) for each in side} for side in scores.values()]
    both = priced[0] & priced[1]

    def side(slug: str) -> Row:
        shared = [each for each in scores[slug] if (each.question.id, each.market) in both]
        member = record.members[slug]
        return {"entrant": slug, "name": member.name, "sees": member.sees, **rows.means(shared)}

    return {
        "a": side(a),
        "b": side(b),
        **rows.comparison(head_to_head(scores[a], scores[b])),
        "supplied_times": record.supplied_times,
    }


def flat(row: Row) -> Row:
    means = {f"{side}_{score}": row[side][score] for side in "ab" for score in rows.SCORES}
    return {**row, **means, "a": row["a"]["entrant"], "b": row["b"]["entrant"]}
