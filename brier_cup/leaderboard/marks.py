"""What stands beside an entrant's name wherever it appears: a replay, and any caution."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from brier_cup.leaderboard.words import FOOTBALL, Wording
from brier_cup.maths import closing, entry_prices
from brier_cup.maths.board import Placing, Rows
from brier_cup.maths.cautions import ANONYMOUS, CAUTIONS, LEAK, SEEN, in_doubt
from brier_cup.maths.field import REPLAY
from brier_cup.maths.verdict import AHEAD
from brier_cup.settlement.record import Record

COLUMNS = ["replay", "cautions"]
EARLIER = "against_earlier_price"
AGAINST = {"all": "against an earlier price", "some": "partly against earlier prices"}
UNVALUED = {
    entry_prices.NO_LINE: "no closing line",
    entry_prices.ASSUMED_TIME: "times assumed",
    entry_prices.NO_EARLY_PRICE: "no early price",
    entry_prices.OTHER_SOURCE: "sources differ",
    closing.NO_EDGE: "no bet",
}

NOTES = {
    LEAK: (
        "Too good to be true: {}. Nobody is known to beat closing lines by this much, so it is a "
        "likely leak of the results into the forecasts, and no answer to whether the market can "
        "be beaten."
    ),
    SEEN: (
        "May have seen results: {}. A model that is asked about matches from before its cutoff "
        "can remember them, so this is no answer to whether the market can be beaten."
    ),
    ANONYMOUS: (
        "Anonymous: {}. The matches from before the model's cutoff were asked without names or "
        "dates. That is weaker than a cutoff, since a model may still recognise them."
    ),
}


def of(record: Record, slug: str) -> dict[str, Any]:
    member = record.board.members.get(slug)
    if member is None:
        return {"replay": False, "cautions": []}
    return {"replay": member.kind == REPLAY, "cautions": record.cautions([member])}


def of_standing(record: Record, standing: Placing) -> dict[str, Any]:
    replay = standing.entrant.kind == REPLAY
    return {"replay": replay, "cautions": record.cautions(standing.members)}


def earlier(record: Record, scores: Rows) -> dict[str, str | None]:
    """Is their gap to The Market against earlier prices: for `all` of them, or `some`?"""
    share = record.board.earlier(scores)
    return {EARLIER: "all" if share == 1 else "some" if share else None}


def against(row: Mapping[str, Any]) -> str:
    """What must follow its verdict, if anything."""
    return AGAINST.get(row.get(EARLIER) or "", "")


def all_against(rows: Iterable[Mapping[str, Any]]) -> str:
    """`against`, said once of several verdicts."""
    said = set(map(against, rows))
    return AGAINST["some"] if len(said) > 1 else next(iter(said), "")


def flat(row: Mapping[str, Any]) -> dict[str, Any]:
    """For a spreadsheet, which has no lists."""
    return {**row, "cautions": " ".join(row.get("cautions", ()))}


def added(record: Record, rows: Iterable[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    """Spreadsheet rows, each with the marks of its `entrant`."""
    marked = cache(lambda slug: flat(of(record, slug)))
    return ({**row, **marked(row["entrant"])} for row in rows)


def words(row: Mapping[str, Any]) -> list[str]:
    said = ["replay"] * row["replay"] + [CAUTIONS[each] for each in row["cautions"]]
    return [*said, "repeats the price"] if row.get("repeats_price") else said


def verdict(row: Mapping[str, Any]) -> str:
    """A standing's, in a word or two. Empty if it has no gap to The Market."""
    if not (row["official"] and row["official"]["n"]):
        return ""
    found: str = row["official"]["verdict"]
    return "in doubt" if found == AHEAD and in_doubt(row["cautions"]) else found


def early_verdict(row: Mapping[str, Any]) -> str:
    found: str = row["official_closing_value"]["verdict"]
    return "in doubt" if found == AHEAD and in_doubt(row["cautions"]) else found


def unvalued(value: Mapping[str, Any]) -> str:
    """Why there is no early read, in as few words as fit a table."""
    return UNVALUED.get(value["reason"]) or str(value["why"])


def named(row: Mapping[str, Any]) -> str:
    """For where no tag fits, such as a sentence."""
    return f"{row['name']} ({', '.join(said)})" if (said := words(row)) else str(row["name"])


def notes(
    rows: Iterable[Mapping[str, Any]], name: str = "name", wording: Wording = FOOTBALL
) -> list[str]:
    """One for each caution, naming the rows that have it."""
    listed = list(rows)
    having = {each: [row[name] for row in listed if each in row["cautions"]] for each in NOTES}
    return [
        wording.say(NOTES[each]).format(", ".join(names)) for each, names in having.items() if names
    ]
