"""Matches and standings in plain words, for where there is no page around them."""

from html import unescape

from django.template.loader import render_to_string

from brier_cup.fixtures_app.sports import SPORTS
from brier_cup.leaderboard import marks
from brier_cup.leaderboard.rows import Row
from brier_cup.leaderboard.templatetags.cup import percent
from brier_cup.maths.field import BASELINE, BOT, SETUP
from brier_cup.maths.markets import MARKET_TYPES
from brier_cup.settlement.record import Record

UPSET_BELOW = 0.2


def name(row: Row, *, by_lab: bool) -> str:
    """As the standings table has it."""
    alone = row["replay"] or row["kind"] in (BASELINE, BOT, SETUP)
    return str(row["lab" if by_lab and not alone else "name"])


def verdict(row: Row) -> str:
    return marks.verdict(row).capitalize()


def scoreline(match: Row) -> str:
    unscored = match["home_score"] is None or (match["void"] and not match["winner"])
    between = "v" if unscored else f"{match['home_score']}–{match['away_score']}"
    return f"{match['home']} {between} {match['away']}"


def _happened(match: Row, market: str) -> str | None:
    return MARKET_TYPES[market].settled(match["result_90"], match["advanced"])


def _event(match: Row, market: str, outcome: str) -> str:
    if MARKET_TYPES[market].second_to:
        return f"{match[outcome]} winning the tie"
    return "a draw" if outcome == "draw" else f"a win for {match[outcome]}"


def _priced(match: Row) -> tuple[str, float] | None:
    """What happened, and the chance that the locked line gave it."""
    line = match["line"]
    if not (line and (outcome := _happened(match, line["market"]))):
        return None
    return _event(match, line["market"], outcome), line["probabilities"][outcome]


def is_upset(match: Row) -> bool:
    priced = _priced(match)
    return priced is not None and priced[1] < UPSET_BELOW


def story(match: Row, record: Record) -> str:
    """Takes one of `match_rows`, which hold no forecast that is still hidden."""
    words = SPORTS[match["sport"]].words
    if match["void"]:
        why = "was a tie, so it " if match["winner"] else ""
        return f"This {words.match} {why}is void, and nobody is scored on it."
    if not match["result_90"]:
        state = match["status"].replace("_", " ").capitalize()
        when = f"{words.kickoff.capitalize()}: {_day(match)}"
        return f"{state}. {when}. See what the models and the market expect."
    finish = unescape(render_to_string("leaderboard/parts/finish.html", {"match": match}))
    said = [f"Played on {_day(match)}.", *finish.split()]
    if priced := _priced(match):
        said.append(f"The market had {percent(priced[1])} on {priced[0]}.")
    scored = [each for each in match["forecasts"] if each["brier"] is not None]
    # A two-way forecast scores lower by nature, so the two kinds are not compared.
    alike = [each for each in scored if each["market"] == match["market"]] or scored
    if alike:
        best = min(alike, key=lambda each: each["brier"])
        outcome = _happened(match, best["market"]) or ""
        who = marks.named({**best, **marks.of(record, best["entrant"])})
        chance = percent(best["probabilities"][outcome])
        event = _event(match, best["market"], outcome)
        said.append(f"The best forecast was by {who}: {chance} on {event}.")
    return " ".join(said)


def _day(match: Row) -> str:
    return f"{match['kickoff'].day} {match['kickoff']:%b %Y}"
