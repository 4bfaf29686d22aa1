"""The simulated cup in TxLINE's wire format, quirks included."""

import json
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from random import Random
from zlib import crc32

from brier_cup.demo import tournament as cup
from brier_cup.demo import txline_scores
from brier_cup.demo.loopback import Json, Request, Response, plain_text
from brier_cup.demo.tournament import Match, fixture_id, home_is_first
from brier_cup.markets.txline.wire import MATCH_RESULT, PRICE_NAMES, epoch_day, milliseconds
from brier_cup.maths.probabilities import AWAY, DRAW, HOME

TOKEN = "simulated-key"
JWT_LIFE = timedelta(minutes=3)
SPELLINGS = {"São Verano": "Sao Verano"}
"""Until someone adds the alias, this team's fixtures are unmatched."""

WINDOW, HEARTBEAT, LONGEST_REPLAY, DRIFT = 300, 15, 60, 10  # seconds
STREAMED_FROM = timedelta(minutes=15)


def _listed(opened_at: datetime, now: datetime) -> list[Match]:
    return [
        match
        for match in cup.announced(opened_at, now)
        if all(now >= (side.known_from or now) for side in (match.home, match.away))
    ]


def _fixture(match: Match, now: datetime) -> Json:
    sides = (match.home, match.away) if home_is_first(match) else (match.away, match.home)
    fixture = {
        "Ts": milliseconds(now),
        "StartTime": milliseconds(match.kickoff),
        "Competition": cup.NAME,
        "CompetitionId": 9000,
        "FixtureId": fixture_id(match),
        "Participant1IsHome": home_is_first(match),
    }
    for number, side in enumerate(sides, 1):
        fixture[f"Participant{number}"] = SPELLINGS.get(side.team, side.team)
        fixture[f"Participant{number}Id"] = crc32(side.team.encode()) % 100_000
    return fixture


def _chances(match: Match, second: int) -> dict[str, float] | None:
    """None while the market is suspended, as it is at a goal and from full time."""
    teams, elapsed = (match.home.team, match.away.team), second - int(match.kickoff.timestamp())
    if elapsed < 0:
        opinion = cup.blurred(cup.true_chances(*teams), Random(f"stable:{match.id}"), 0.06)
        return cup.blurred(opinion, Random(f"drift:{match.id}:{second // DRIFT}"), 0.01)
    minute = min(elapsed + 1, 45) if elapsed < cup.SECOND_HALF else 46 + elapsed - cup.SECOND_HALF
    home, away = match.score(minute)
    if minute > 90 or (home, away) != match.score(minute - 1):
        return None
    return cup.blurred(cup.true_chances(*teams, 93 - minute, home - away), Random(0), 0)


def _odds(match: Match, second: int) -> Iterator[Json]:
    def record(kind: str, chances: dict[str, float] | None, **market: object) -> Json:
        prices = [round(1000 / chance) for chance in (chances or {}).values()]
        return {
            "FixtureId": fixture_id(match),
            "Ts": second * 1000,
            "Bookmaker": "TXLineStablePriceDemargined",
            "BookmakerId": 10021,
            "SuperOddsType": kind,
            "InRunning": second >= match.kickoff.timestamp(),
            "MarketParameters": None,
            "MarketPeriod": None,
            "PriceNames": list(chances or PRICE_NAMES),
            "Prices": prices,
            "Pct": [f"{100_000 / price:.3f}" for price in prices],
            **market,
        }

    def by_participant(chances: dict[str, float] | None) -> dict[str, float] | None:
        order = (HOME, DRAW, AWAY) if home_is_first(match) else (AWAY, DRAW, HOME)
        return chances and {n: chances[side] for n, side in zip(PRICE_NAMES, order, strict=True)}

    half = cup.true_chances(match.home.team, match.away.team, 45)
    yield record(MATCH_RESULT, by_participant(_chances(match, second)))
    yield record(MATCH_RESULT, by_participant(half), MarketPeriod="half=1")
    totals = {"over": 0.48, "under": 0.52}
    yield record("OVERUNDER_PARTICIPANT_GOALS", totals, MarketParameters="line=2.5")


def _stream(request: Request, matches: list[Match], now: datetime) -> Response:
    """What has happened since the caller's last event. Then it hangs up, and the caller resumes."""
    latest = int(now.timestamp())
    first = latest
    # An id is a window and an index in it. Here the index is 1000 × the second + a count.
    if resumed := re.fullmatch(r"(\d{1,15}):(\d{1,9})", request.headers.get("Last-Event-ID", "")):
        first = max(int(resumed[1]) // 1000 + int(resumed[2]) // 1000 + 1, latest - LONGEST_REPLAY)
    busy = [each for each in matches if each.kickoff - STREAMED_FROM <= now < each.ends_at]
    frames = [f'data: {{"Ts": {latest - latest % HEARTBEAT}}}\nevent: heartbeat\n\n']
    for second in range(first, latest + 1):
        window, offset = divmod(second, WINDOW)
        records = (record for match in busy for record in _odds(match, second))
        frames += [
            f"data: {json.dumps(record)}\nid: {window * WINDOW * 1000}:{offset * 1000 + n}\n\n"
            for n, record in enumerate(records)
        ]
    return Response("".join(frames).encode(), headers={"Content-Type": "text/event-stream"})


def respond(
    request: Request,
    opened_at: datetime,
    now: datetime,
    variant_of: txline_scores.Variants = txline_scores.only_v1,
) -> Response:
    path, jwt = request.path.removeprefix("/txline"), f"guest-{(now - opened_at) // JWT_LIFE}"
    if path == "/auth/guest/start":
        return Response({"token": jwt})
    if request.headers.get("Authorization") != f"Bearer {jwt}":
        return plain_text("Invalid or expired JWT", 401)
    if request.headers.get("X-Api-Token") != TOKEN:
        return plain_text("Invalid API token", 403)
    if (scores := txline_scores.respond(request, opened_at, now, variant_of)) is not None:
        return scores

    matches = _listed(opened_at, now)
    try:
        day = int(request.query.get("startEpochDay", epoch_day(now)))
        as_of = min(int(request.query.get("asOf", milliseconds(now))), milliseconds(now))
    except ValueError:
        return plain_text("Invalid query parameter", 400)
    if path == "/api/fixtures/snapshot":
        within = (each for each in matches if 0 <= epoch_day(each.kickoff) - day < 30)
        return Response([_fixture(each, now) for each in within])
    if path == "/api/odds/stream":
        return _stream(request, matches, now)
    for match in matches:
        if path == f"/api/odds/snapshot/{fixture_id(match)}":
            return Response(list(_odds(match, as_of // 1000)))
    return plain_text("Not found", 404)
