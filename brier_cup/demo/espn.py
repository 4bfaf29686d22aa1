"""The simulated cup in ESPN's wire format, quirks included."""

import re
from collections.abc import Iterable
from datetime import datetime, timedelta
from random import Random
from zlib import crc32

from brier_cup.demo import tournament as cup
from brier_cup.demo.loopback import Json, Request, Response
from brier_cup.demo.tournament import Match, Side
from brier_cup.fixtures_app.espn.client import filing_day
from brier_cup.maths.probabilities import AWAY, HOME

BOOKMAKER, MARGIN = "Demo Bookmaker", 1.05
TEAM_NEWS = timedelta(hours=1)
"""Until so long before a kickoff the line knows less, which gives the early read its prices."""


def serve_scoreboard(request: Request, league: Json | None, events: Iterable[Json]) -> Response:
    """Answer as ESPN does: it filters agents, refuses ranges and cuts long lists silently."""
    if not re.search(r"\(\+https?://", request.headers.get("User-Agent", "")):
        return Response(b"<html>Access Denied</html>", 403, {"Content-Type": "text/html"})
    dates = request.query.get("dates", "")
    if league is None or not re.fullmatch(r"(\d{4}(\d\d){0,2})?", dates):
        return Response({"code": 400, "message": "Failed to get events endpoint."}, 400)
    filed = [
        each
        for each in events
        if f"{filing_day(datetime.fromisoformat(each['date'])):%Y%m%d}".startswith(dates)
    ]
    limit = int(request.query.get("limit", 100))
    return Response({"leagues": [league], "events": filed[: limit if limit <= 500 else 25]})


def _progress(match: Match, now: datetime) -> tuple[str, str, int | None, int]:
    """The status's name and state, the period and the match minute."""
    elapsed = (now - match.kickoff) // cup.MINUTE
    if elapsed < 0:
        return "SCHEDULED", "pre", None, 0
    if now >= match.ends_at:
        if match.extra_time:
            return (
                ("FINAL_PEN", "post", 5, 120) if match.shootout else ("FINAL_AET", "post", 4, 120)
            )
        return "FULL_TIME", "post", 2, 90
    if elapsed < cup.HALF_TIME:
        # The generic name turns up in mid-half, and is no new phase.
        return "IN_PROGRESS" if 20 <= elapsed < 26 else "FIRST_HALF", "in", 1, elapsed + 1
    if elapsed < cup.SECOND_HALF:
        return "HALFTIME", "in", 1, 45
    if elapsed < cup.FULL_TIME:
        return "SECOND_HALF", "in", 2, 46 + elapsed - cup.SECOND_HALF
    if elapsed < cup.EXTRA_TIME:
        return "END_OF_REGULATION", "in", 2, 90
    if elapsed < cup.SHOOTOUT:
        minute = 91 + elapsed - cup.EXTRA_TIME
        return "OVERTIME", "in", 3 if minute <= 105 else 4, minute
    return "SHOOTOUT", "in", 5, 120


def _team(side: Side, now: datetime) -> Json:
    known = side.known_from is None or now >= side.known_from
    name = side.team if known else side.label
    return {"id": str(crc32(name.encode())), "displayName": name, "isActive": known, "logo": ""}


def _american(chance: float) -> str:
    price = max(1 / (chance * MARGIN), 1.005)
    return f"+{round((price - 1) * 100)}" if price >= 2 else str(round(-100 / (price - 1)))


def _odds(match: Match, state: str, minute: int, now: datetime) -> Json | None:
    if state == "post":
        return None
    teams, rng = (match.home.team, match.away.team), Random(f"line:{match.id}")
    prices = {"close": cup.blurred(cup.true_chances(*teams), rng, 0.1)}
    if now < match.kickoff - TEAM_NEWS:
        prices["close"] = cup.blurred(prices["close"], Random(f"early:{match.id}"), 0.05, 0.75)
    if state == "in" and minute <= 90:
        home, away = match.score(minute)
        prices["current"] = cup.blurred(cup.true_chances(*teams, 93 - minute, home - away), rng, 0)
    return quoted(prices)


def quoted(prices: dict[str, dict[str, float]]) -> Json:
    """From the chances at the `close` and, in play, the `current` ones."""
    moneyline = {
        side: {which: {"odds": _american(chances[side])} for which, chances in prices.items()}
        for side in prices["close"]
    }
    return {"provider": {"id": "100", "name": BOOKMAKER}, "moneyline": moneyline}


def _detail(team: Json, minute: int, kind: str) -> Json:
    return {
        "clock": {"value": minute * 60.0, "displayValue": f"{minute}'"},
        "team": {"id": team["id"]},
        "scoringPlay": kind in ("goal", "kick"),
        "shootout": kind == "kick",
        "redCard": kind == "red",
        "yellowCard": kind == "yellow",
    }


def event(match: Match, now: datetime) -> Json:
    name, state, period, minute = _progress(match, now)
    over, teams = state == "post", {HOME: _team(match.home, now), AWAY: _team(match.away, now)}
    details = [_detail(teams[each.side], each.minute, each.kind) for each in match.seen_by(minute)]
    competitors = []
    for n, (side, team) in enumerate(teams.items()):
        won = over and match.winner == side
        score = str(match.score(minute)[n])
        competitors.append({"homeAway": side, "team": team, "score": score, "winner": won})
        if won and match.stage != "final":
            competitors[-1]["advance"] = True  # in groups too, where it means nothing
        if over and match.shootout:
            competitors[-1]["shootoutScore"] = float(match.shootout[n])
            details += [_detail(team, 120, "kick")] * match.shootout[n]

    status = {
        "clock": minute * 60.0,
        "displayClock": f"{minute}'",
        "type": {"name": f"STATUS_{name}", "state": state, "completed": over},
    } | ({"period": period} if period else {})
    priced = all(team["isActive"] for team in teams.values())
    return {
        "id": match.id,
        # ESPN has no seconds, but a fast clock needs them.
        "date": f"{match.kickoff:%Y-%m-%dT%H:%M:%SZ}".replace(":00Z", "Z"),
        "name": f"{teams[AWAY]['displayName']} at {teams[HOME]['displayName']}",
        "season": {"year": match.year, "slug": match.stage},
        "competitions": [
            {
                "timeValid": True,
                "status": status,
                "altGameNote": f"{cup.NAME}, Group {match.group}" if match.group else cup.NAME,
                "competitors": competitors,
                "details": details,
                "odds": [_odds(match, state, minute, now) if priced else None],
            }
        ],
    }


def scoreboard(request: Request, opened_at: datetime, now: datetime) -> Response:
    ours = request.path == f"/soccer/{cup.SLUG}/scoreboard"
    events = (event(match, now) for match in cup.announced(opened_at, now))
    return serve_scoreboard(request, {"slug": cup.SLUG, "name": cup.NAME} if ours else None, events)
