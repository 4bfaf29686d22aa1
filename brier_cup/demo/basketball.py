"""An invented basketball league in ESPN's wire format, as a pure function of the time."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from statistics import NormalDist
from zlib import crc32

from brier_cup.demo import espn
from brier_cup.demo import tournament as cup
from brier_cup.demo.loopback import Json, Request, Response
from brier_cup.maths.markets import AWAY, HOME, outcome_of

SLUG, NAME = "demo-hoops", "Demo Basketball League"
TEAMS = (
    *("Ashgrove Comets", "Bellwater Otters", "Copperline Miners", "Dovetail Kings"),
    *("Emberly Foxes", "Flintlock Giants", "Gale Point Gulls", "Hollow Oak Bears"),
)

PLAYED = 24
"""Before the demo opens. They must fit after the cup's substitution of a model."""
GAP_IN_THE_PAST = timedelta(hours=8)
FIRST_AFTER, SLOT, MINUTE = timedelta(minutes=3), timedelta(minutes=5), timedelta(seconds=3)
LISTED_BEHIND, LISTED_AHEAD = 6, 3
QUARTER, REGULATION, OVERTIME = 12, 48, 5
MARGIN_DEVIATION = 12


@dataclass(frozen=True)
class Game:
    id: str
    tip_off: datetime
    home: str
    away: str
    chances: dict[str, float]
    final: tuple[int, int]
    minutes: int


def game(opened_at: datetime, number: int) -> Game:
    day, place = divmod(number, len(TEAMS) // 2)
    home, away = Random(f"round:{day}").sample(TEAMS, len(TEAMS))[2 * place : 2 * place + 2]
    edge, rng = cup.strength(home) - cup.strength(away), Random(f"game:{number}")
    chances = cup.played_on(cup.chances_at(edge), edge)
    margin = MARGIN_DEVIATION * rng.gauss(NormalDist().inv_cdf(chances[HOME]))
    loser = rng.randint(92, 114)
    winner = loser + 1 + int(abs(margin))
    final = (winner, loser) if margin > 0 else (loser, winner)
    tip_off = opened_at + FIRST_AFTER + (number - PLAYED) * SLOT
    if number < PLAYED:
        tip_off = (opened_at - (PLAYED - number) * GAP_IN_THE_PAST).replace(minute=0, second=0)
    minutes = REGULATION + OVERTIME * (abs(margin) < 1)
    return Game(str(7001 + number), tip_off, home, away, chances, final, minutes)


def _status(game: Game, played: int, state: str) -> Json:
    period = min(played // QUARTER + 1, 4 + (game.minutes > REGULATION))
    left = min(period * QUARTER, game.minutes) - played
    name, detail = {
        "pre": ("SCHEDULED", ""),
        "in": ("IN_PROGRESS", f"{left}:00 - {('1st', '2nd', '3rd', '4th', 'OT')[period - 1]}"),
        "post": ("FINAL", "Final/OT" if period > 4 else "Final"),
    }[state]
    kind = {"name": f"STATUS_{name}", "state": state, "completed": state == "post"}
    running = {} if state == "pre" else {"period": period, "clock": left * 60.0}
    return {"type": kind | {"shortDetail": detail}, **running}


def event(game: Game, now: datetime) -> Json:
    played = min(max((now - game.tip_off) // MINUTE, 0), game.minutes)
    state = "pre" if now < game.tip_off else "in" if played < game.minutes else "post"
    competitors = [
        {
            "homeAway": side,
            "team": {"id": str(crc32(name.encode())), "displayName": name},
            "score": str(points * played // game.minutes),
            "winner": state == "post" and outcome_of(*game.final) == side,
        }
        for side, name, points in zip((HOME, AWAY), (game.home, game.away), game.final, strict=True)
    ]
    match: Json = {"status": _status(game, played, state), "competitors": competitors}
    if state == "pre":  # the odds vanish at the tip-off
        chances = cup.blurred(game.chances, Random(f"line:{game.id}"), 0.1)
        match["odds"] = [espn.quoted({"close": chances})]
    return {
        "id": game.id,
        "date": game.tip_off.isoformat(),
        "season": {"year": game.tip_off.year, "type": 2, "slug": "regular-season"},
        "competitions": [match],
    }


def scoreboard(request: Request, opened_at: datetime, now: datetime) -> Response:
    ours = request.path == f"/basketball/{SLUG}/scoreboard"
    latest = PLAYED + (now - opened_at) // SLOT
    numbers = range(max(latest - LISTED_BEHIND, 0), latest + LISTED_AHEAD)
    events = (event(game(opened_at, number), now) for number in numbers)
    return espn.serve_scoreboard(request, {"slug": SLUG, "name": NAME} if ours else None, events)
